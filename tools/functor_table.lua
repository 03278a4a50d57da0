-- Prints docs/functors.md from the table of functors.
require "gibbous"
local functors = require("gibbous.core").functors()

print [[
# Functors

`make docs` writes this page from `src/core/functors.def`. Each functor is `gb.f(x, …)`, `x:f(…)` and, in place,
`x:f_(…)`. Any argument may be a number or a tensor. The [reference](reference.md#functors) has the options and the
rules for types.

| Functor | Result | Type |
|---|---|---|]]

local TYPES = {
  same = "promoted",
  arithmetic = "promoted; bools give int64",
  float = "float",
  test = "bool",
  first = "as x",
}

for _, f in ipairs(functors) do
  local arguments = {}
  for name in f.arguments:gmatch "%w+" do
    arguments[#arguments + 1] = name
  end
  for i, default in ipairs(f.defaults) do
    local position = #arguments - #f.defaults + i
    arguments[position] = ("%s=%g"):format(arguments[position], default)
  end
  print(("| `%s(%s)` | %s | %s |"):format(f.name, table.concat(arguments, ", "), f.meaning, TYPES[f.rule]))
end
