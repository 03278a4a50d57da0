-- Turns plain Lua functions into public ones: errors name them and point at the caller's line, and
-- surplus arguments are refused.
local core = require "gibbous.core"

local publish = {}

---@param prefix string starts each name in messages
---@param functions table<string, function>
---@param fused? boolean gather each function's operations into as few kernels as possible
---@param into? table
---@return table
function publish.table(prefix, functions, fused, into)
  into = into or {}
  for name, f in pairs(functions) do
    into[name] = core.public(prefix .. name, f, fused)
  end
  return into
end

---Adds functions to `gb`, which makes them tensor methods too.
---@param functions table<string, function>
function publish.plain(functions)
  publish.table("gb.", functions, false, core.gb)
end

---@param functions table<string, function>
function publish.fused(functions)
  publish.table("gb.", functions, true, core.gb)
end

return publish
