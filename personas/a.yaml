name: A
description: Clicks through each screen in order and writes at length
mindset: sequential
strategy: click
input: long
