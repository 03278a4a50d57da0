-- The places in a call that a value can go: arguments, options, the first item of a list, and a model's fields.
-- Each has a name, the definition's item, `get(arguments)`, and `put(arguments, value)`, which returns a changed copy.
local declared = require "spec.support.declared"

local NOTHING, ANYTHING = { type = "nil", optional = true }, { type = "any" }

local function with(t, key, value)
  local copy = {}
  for k, v in next, t do
    copy[k] = v
  end
  copy[key] = value
  return setmetatable(copy, getmetatable(t))
end

local function argument(name, item, position)
  return {
    name = name,
    item = item,
    get = function(arguments)
      return arguments[position]
    end,
    put = function(arguments, value)
      local changed = with(arguments, position, value)
      changed.n = math.max(position, arguments.n)
      return changed
    end,
  }
end

local function part(whole, name, item, key)
  return {
    name = name,
    item = item,
    get = function(arguments)
      return rawget(whole.get(arguments) or {}, key)
    end,
    put = function(arguments, value)
      return whole.put(arguments, with(whole.get(arguments) or {}, key, value))
    end,
  }
end

local function add_parts(found, whole, value)
  local fields, metatable = declared.fields(whole.item.type), type(value) == "table" and getmetatable(value)
  if metatable then
    for _, field in ipairs(declared.model_fields(metatable.__name)) do
      local key = field.name
      found[#found + 1] = rawget(value, key) ~= nil and part(whole, whole.name .. "." .. key, ANYTHING, key)
        or nil
    end
  elseif type(value) == "table" and #value > 0 then
    found[#found + 1] = part(whole, whole.name .. "[1]", ANYTHING, 1)
  elseif fields and (value == nil or type(value) == "table") then
    found[#found + 1] = part(whole, "an unknown option", NOTHING, "unknown")
    for _, field in ipairs(fields) do
      found[#found + 1] = part(whole, field.name, field, field.name)
    end
  end
end

local places = {}

local function items_of(entry)
  local items = entry.key:find ":" and { { name = "self", type = "self" } } or {}
  return table.move(entry.parameters, 1, #entry.parameters, #items + 1, items)
end

-- Moves options that skip optional arguments to their own position.
function places.spread(entry, arguments)
  local items, n = items_of(entry), arguments.n
  if
    1 < n
    and n < #items
    and items[#items].name == "options"
    and type(arguments[n]) == "table"
    and #arguments[n] == 0
    and items[n].optional
  then
    arguments[#items], arguments[n], arguments.n = arguments[n], nil, #items
  end
  return arguments
end

function places.of(entry, arguments)
  local found, items = {}, items_of(entry)
  local last = items[#items] or {}
  for i = #items + 1, last.name == "..." and arguments.n + 1 or 0 do
    items[i] = last
  end
  if last.name ~= "..." then
    items[#items + 1] = with(NOTHING, "name", "a surplus argument")
  end
  for i, item in ipairs(items) do
    local place = argument(item.name, item, i)
    place.may_be_options = (item.optional or item.name == "...")
      and (last.name == "options" or last.name == "...")
    found[#found + 1] = place
    add_parts(found, place, arguments[i])
  end
  return found
end

return places
