line-length: false
table-column-style: false
