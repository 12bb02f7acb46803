name: G
description: Clicks through each screen in order and gets the input wrong
mindset: sequential
strategy: click
input: invalid
