name: virtualhome
