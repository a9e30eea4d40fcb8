Output unused.gif
Source settings.tape

Type "patchbay demo" Enter
Wait+Screen /enter choose/
Type "nf"
Type "read_* notes_s* list_notes lsit"
Sleep 500ms
Screenshot filter.png
Sleep 500ms
