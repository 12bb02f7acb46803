# Try it: throng demo --persona screen-reader
name: Imani Clarke
title: Screen-reader user
technical_comfort: high
uses: screen-reader
context: |
  Imani is blind, and hears pages at twice the usual speed.
voice: |
  Direct. "Edit, blank. Edit, blank. Which one is my name?"
goals:
  - Write to the shop without sighted help

scenarios:
  - name: Write to the shop
    description: Contact the shop with the message "Is the teapot safe in a dishwasher?"
    success: The shop says that it has the message
    check:
      request: POST /api/messages*

evaluation_criteria:
  - name: Forms
    weight: critical
    question: Could I fill in a form and send it?
    scenarios: Write to the shop
  - name: Names
    weight: critical
    question: Did every control say what it is for?
    checks: labels
  - name: Reach
    weight: high
    question: Could I get to every control, and away from it?
    checks: keyboard

critical_bug_protocol:
  stop_on: keyboard_trap, completely_unlabeled_section
