rockspec_format = "3.0"
package = "gibbous"
version = "scm-1"

-- `luarocks make` builds the checkout that it runs in. `make dist` writes a copy of this file with the
-- repository's own address, for `luarocks install`.
source = {
  url = "git+file:///usr/local/src/gibbous",
}

description = {
  summary = "A Lua-scriptable numerics runtime for the GPU",
  detailed = [[
Tensors, correlation, exact nearest neighbours, self-organising maps and fused learning rules, on an NVIDIA GPU or
the CPU. It builds against the system's libraries, which `make setup` installs or lists.]],
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "make",
  build_target = "all",
  install_variables = { PREFIX = "$(PREFIX)", MODULE_DIR = "lib" },
  copy_directories = {},
}
