-- What the definitions in types/api say about arguments.
local catalog = require "gibbous.help.catalog"
local core = require "gibbous.core"
local gb = require "gibbous"

local declared = { all = catalog.embedded() }

local function remembering(f)
  local results = {}
  return function(key)
    results[key] = results[key] or { f(key) }
    return results[key][1]
  end
end

-- The parts of `text` between separators that are outside brackets and quotes.
local function split(text, separator)
  local masked, parts = text, {}
  for _, pair in ipairs { '%b""', "%b()", "%b{}", "%b<>" } do
    masked = masked:gsub(pair, function(part)
      return ("_"):rep(#part)
    end)
  end
  for from, to in masked:gmatch("()[^" .. separator .. "]+()") do
    parts[#parts + 1] = text:sub(from, to - 1):match "^%s*(.-)%s*$"
  end
  return parts
end

local choices = remembering(function(type)
  return split(type, "|")
end)

-- The fields of a table of options, as items like parameters; nil for any other type.
declared.fields = remembering(function(type)
  for _, choice in ipairs(choices(type)) do
    local class, fields = declared.all.classes[choice], {}
    for i, field in ipairs(split(choice:match "^{(.*)}$" or "", ",")) do
      local name, optional, rest = field:match "^([%w_]+)(%??): (.*)$"
      fields[i] = { name = name, optional = optional == "?", type = rest }
    end
    while class and not class.is_object do
      table.move(class.fields, 1, #class.fields, #fields + 1, fields)
      class = declared.all.classes[class.parent]
    end
    if #fields > 0 then
      return fields
    end
  end
end)

-- The fields that a script may set in a model, from the name in its metatable.
function declared.model_fields(name)
  local class, fields = declared.all.classes[name], {}
  local options = declared.fields(name .. "Options") or {}
  table.move(options, 1, #options, 1, fields)
  return class and table.move(class.fields, 1, #class.fields, #fields + 1, fields) or fields
end

local function is_list_of(type, value)
  local count = 0
  for _, item in pairs(value) do
    count = count + 1
    if not declared.admits(type, item) then
      return false
    end
  end
  return count == #value
end

local function is_record_of(fields, value)
  local known = {}
  for _, field in ipairs(fields) do
    known[field.name] = field.type
  end
  for key, item in pairs(value) do
    if not (known[key] and declared.admits(known[key], item)) then
      return false
    end
  end
  return true
end

local function is_one(choice, value)
  local kind, item, fields = type(value), choice:match "^(.*)%[%]$", declared.fields(choice)
  if item then
    return kind == "table" and is_list_of(item:match "^%((.*)%)$" or item, value)
  elseif fields then
    return kind == "table" and is_record_of(fields, value)
  elseif choice == "integer" then
    return kind == "number" and math.tointeger(value) ~= nil
  elseif choice == "gibbous.Tensor" then
    return gb.is_tensor(value) and not core.is_freed(value)
  elseif choice == "F" or choice:find "^fun%(" then
    return kind == "function"
  end
  return choice == "any" or choice:match "^%a+" == kind or kind == "string" and choice == '"' .. value .. '"'
end

-- Whether a value is of a type. No model's type admits anything, and no tensor's admits a freed one.
function declared.admits(type, value)
  for _, choice in ipairs(choices(type)) do
    if is_one(choice, value) then
      return true
    end
  end
  return false
end

local function ignore() end

local compiled = remembering(function(example)
  local code = example:gsub('gb.device%(%) ~= "cpu"', "true") -- what needs a GPU still checks its arguments
  return assert(load(code, "=example", "t", setmetatable({ gb = gb, print = ignore }, { __index = _G })))
end)

-- Runs a function's example as far as its first call of it, and returns the function and the call's arguments.
function declared.example_call(entry)
  local names, found = core.names(), {}
  local thread = coroutine.create(compiled(entry.example))
  debug.sethook(thread, function()
    local call = debug.getinfo(2, "fr")
    if names[call.func] == entry.key and debug.getinfo(3, "S").source == "=example" then
      found.f, found.arguments = call.func, { n = call.ntransfer }
      for i = 1, call.ntransfer do
        found.arguments[i] = select(2, debug.getlocal(2, call.ftransfer + i - 1))
      end
      error(found)
    end
  end, "c")
  local _, outcome = coroutine.resume(thread)
  assert(outcome == found, ("the example of %s does not call it: %s"):format(entry.key, outcome))
  return found.f, found.arguments
end

return declared
