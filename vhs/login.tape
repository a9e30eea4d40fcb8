Output unused.gif
Source settings.tape

Type "patchbay demo" Enter
Wait+Screen /enter choose/
Type "nj" Enter
Wait+Screen /Open this link/
Sleep 500ms
Screenshot login-link.png
Sleep 500ms
Tab
Wait+Screen /Enter this code/
Sleep 500ms
Screenshot login-code.png
Sleep 500ms
