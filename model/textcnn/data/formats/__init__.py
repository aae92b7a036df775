"""One module for each form of file. Each gives a `Table`; `textcnn.data.reader` picks one."""
