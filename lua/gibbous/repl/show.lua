-- How the REPL prints results: as `print` does, but with the contents of tables.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local gb = core.gb

local LINE, DEEPEST, MOST_FIELDS, MOST_IN_ALL, LONGEST_STRING = 100, 4, 50, 500, 200

---@param text string
---@return string
local function quoted(text)
  local cut = #text > LONGEST_STRING
  return ("%q"):format(text:sub(1, LONGEST_STRING)):gsub("\\\n", "\\n") .. (cut and "..." or "")
end

---A tensor inside a table shows its values only if they fit on a line.
---@param x gibbous.Tensor
---@return string
local function brief(x)
  local text = (core.is_freed(x) or x:ndim() < 2 or x:numel() == 0) and tostring(x)
  return text and not text:find "\n" and text
    or ("[%s %s on %s]"):format(x:dtype(), check.describe(x:shape()), x:device())
end

---The first keys: those of the sequence, then numbers, strings and the rest, in order.
---@param t table
---@return any[] keys
---@return integer length of the sequence among them
---@return integer count of all the keys
local function first_keys(t)
  local keys, others, count = {}, { number = {}, string = {}, rest = {} }, 0
  while #keys < MOST_FIELDS and not rawequal(rawget(t, #keys + 1), nil) do
    keys[#keys + 1] = #keys + 1
  end
  local length = #keys
  for key in next, t do
    count = count + 1
    if length < MOST_FIELDS and not (math.type(key) == "integer" and keys[key]) then
      table.insert(others[type(key)] or others.rest, key)
    end
  end
  table.sort(others.number)
  table.sort(others.string)
  for _, list in ipairs { others.number, others.string, others.rest } do
    table.move(list, 1, math.min(#list, MOST_FIELDS - #keys), #keys + 1, keys)
  end
  return keys, length, count
end

---@param parts string[]
---@param indent string
---@param fill boolean put as many on a line as fit
---@return string
local function braced(parts, indent, fill)
  local flat = table.concat(parts, ", ")
  if #indent + #flat < LINE and not flat:find "\n" then
    return "{" .. flat .. "}"
  end
  local lines = {}
  for _, part in ipairs(parts) do
    local joined = fill and #lines > 0 and lines[#lines] .. ", " .. part
    if joined and #joined < LINE and not joined:find "\n" then
      lines[#lines] = joined
    else
      lines[#lines + 1] = indent .. "  " .. part
    end
  end
  return ("{\n%s\n%s}"):format(table.concat(lines, ",\n"), indent)
end

---@param value any
---@param depth integer
---@param state { open: table<table, boolean>, fields: integer }
---@return string
local function render(value, depth, state)
  local metatable = debug.getmetatable(value) or {}
  if depth > 0 and type(value) == "string" then
    return quoted(value)
  elseif depth > 0 and gb.is_tensor(value) then
    return brief(value)
  elseif type(value) ~= "table" or rawget(metatable, "__tostring") then
    return type(value) == "number" and core.in_c_locale(tostring, value) or tostring(value)
  elseif state.open[value] or depth == DEEPEST or state.fields > MOST_IN_ALL then
    return "{...}"
  end
  local parts, keys, length, count = {}, first_keys(value)
  state.open[value], state.fields = true, state.fields + #keys
  for i, key in ipairs(keys) do
    local label = i <= length and ""
      or type(key) == "string" and key:find "^[%a_][%w_]*$" and key .. " = "
      or ("[%s] = "):format(render(key, DEEPEST, state))
    parts[i] = label .. render(rawget(value, key), depth + 1, state)
  end
  state.open[value] = nil
  parts[#parts + 1] = count > #keys and ("... %d more"):format(count - #keys) or nil
  local name = rawget(metatable, "__name")
  return (type(name) == "string" and name .. " " or "") .. braced(parts, ("  "):rep(depth), length == #keys)
end

---Values are parted by tabs, or by new lines if one has several, which keeps its columns aligned.
---@param ... any
---@return string
return function(...)
  local texts, separator = table.pack(...), "\t"
  for i = 1, texts.n do
    texts[i] = render(texts[i], 0, { open = {}, fields = 0 })
    separator = texts[i]:find "\n" and "\n" or separator
  end
  return table.concat(texts, separator)
end
