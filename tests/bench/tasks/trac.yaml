name: Reporter
scenarios:
  - name: File a defect
    description: File a major defect "Export loses accents" against milestone2
    check: {request: POST /newticket, url: /ticket/*, text: [Export loses accents, milestone2, major, defect]}
  - name: Find it
    description: Find "Export loses accents" with a custom query
    check: {url: /query*, text: Export loses accents}
