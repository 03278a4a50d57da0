# The libraries behind the file formats.
IO_LIBS := -lcsv -lstb -lz
