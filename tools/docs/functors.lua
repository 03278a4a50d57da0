-- The lines of src/ops/functors.def, as the definitions and the reference describe them.
local core = require "gibbous.core"

local TYPES = {
  same = "promoted",
  arithmetic = "promoted; bools give int64",
  float = "float",
  test = "bool",
  first = "as x",
}

---@class docs.Functor
---@field name string
---@field meaning string
---@field type string of its result
---@field arguments { name: string, default?: string }[]

---@type docs.Functor[]
local functors = {}
for i, f in ipairs(core.functors()) do
  local arguments = {}
  for name in f.arguments:gmatch "%w+" do
    arguments[#arguments + 1] = { name = name }
  end
  for k, default in ipairs(f.defaults) do
    arguments[#arguments - #f.defaults + k].default = ("%g"):format(default)
  end
  functors[i] = { name = f.name, meaning = f.meaning, type = TYPES[f.rule], arguments = arguments }
end
return functors
