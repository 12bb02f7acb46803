name: Administrator
scenarios:
  - name: Add a user
    description: Add a user "maria"
    check: {text: The user “ maria ” was added}
  - name: Put her in a group
    description: Put the user "maria" in the Editors group
    check: {request: POST /admin/auth/user/*/change/, text: was changed successfully}
  - name: Filter by the group
    description: Check that "maria" shows when filtering users by the Editors group
    check: {url: /admin/auth/user/*groups__id__exact=*, text: maria}
