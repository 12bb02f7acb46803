name: Planner
scenarios:
  - name: Milestone
    description: From the roadmap, add a new milestone named "Spring release"
    check: {request: POST /milestone*, text: Spring release}
  - name: Enhancement
    description: Create a ticket of type enhancement with the summary "Dark mode" and minor priority
    check: {url: /ticket/*, text: [Dark mode, enhancement, minor]}
  - name: Comment
    description: Open the ticket "Dark mode" and add the comment "Any news on this?"
    check: {request: POST /ticket/*, text: Any news on this?}
  - name: Report
    description: View the report of active tickets by milestone
    check: {url: /report/3*}
  - name: Name
    description: In the preferences, set the full name to "Robin Hale"
    check: {request: POST /prefs*, text: have been saved}
