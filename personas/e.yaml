name: E
description: Clicks whatever catches the eye and types little
mindset: divergent
strategy: click
input: short
