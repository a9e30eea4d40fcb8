Output unused.gif
Source settings.tape

Type "patchbay demo" Enter
Wait+Screen /enter choose/
Sleep 500ms
Screenshot trust.png
Sleep 500ms
