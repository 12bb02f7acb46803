name: Webmaster
scenarios:
  - name: Group
    description: Create a group called "Auditors"
    check: {text: The group “ Auditors ” was added}
  - name: Rename
    description: Rename the group "Auditors" to "Inspectors"
    check: {text: The group “ Inspectors ” was changed}
  - name: Site
    description: Add a site with the domain name "docs.example.com" and the display name "Docs"
    check: {text: The site “ docs.example.com ” was added}
  - name: First name
    description: Change the first name of the user "member042" to "Robin"
    check: {text: The user “ member042 ” was changed}
  - name: Delete
    description: Delete the user "member007"
    check: {text: The user “member007” was deleted}
