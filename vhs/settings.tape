Set Shell bash
Set FontFamily "DejaVu Sans Mono"
Set FontSize 15
Set Width 1120
Set Height 600
Set Padding 14
Set Framerate 12
Set TypingSpeed 70ms
Set CursorBlink false
Set Theme { "background": "#14161b", "foreground": "#d8dce3" }
Env COLORTERM "truecolor"
