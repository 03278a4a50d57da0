# The libraries behind the file formats.
IO_LIBS := -lstb -lz
