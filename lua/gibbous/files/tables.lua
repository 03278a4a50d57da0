-- Tables of text: their options, and the names of their columns. src/io/table/table.h has the parser.
local check = require "gibbous.support.check"
local core = require "gibbous.core"

local MOST_COLUMNS, SHOWN_NAMES = 1 << 21, 30

---One value stands for a list of it.
---@param value any
---@param what string
---@param rule fun(item: any, what: string): any
---@return any[]
local function list_of(value, what, rule)
  local items, list = type(value) == "table" and value or { value }, {}
  for _ in pairs(items) do
    if items[#list + 1] == nil then
      core.expected(value, what, "a list")
    end
    list[#list + 1] = rule(items[#list + 1], what)
  end
  return list
end

---@param value any
---@param what string
---@return string
local function text(value, what)
  if type(value) ~= "string" or value:find "\0" or not utf8.len(value) then
    core.expected(value, what, "UTF-8 text")
  end
  return value
end

---@param value any
---@param what string
---@param choices string[]
---@return string?
local function optional_choice(value, what, choices)
  return value ~= nil and check.choice(value, what, choices) or nil
end

---@param value any
---@return string?
local function separator_of(value)
  if value ~= nil and (type(value) ~= "string" or not value:find "^[ \t,;:|!$&*/=@\\^_~]$") then
    core.expected(value, "separator", 'one character such as ",", ";", "|", "\\t", or " " for any blanks')
  end
  return value
end

---The parser's options.
---@param options table
---@return table
local function parsing_of(options)
  local parsing = {
    dtype = options.dtype,
    info = check.flag(options.info, "info"),
    separator = separator_of(options.separator),
    decimal = optional_choice(options.decimal, "decimal", { ".", "," }),
    thousands = optional_choice(options.thousands, "thousands", { ",", ".", " ", "'" }),
    encoding = options.encoding ~= nil and text(options.encoding, "encoding") or nil,
    missing = list_of(options.missing, "missing", function(value, what)
      return type(value) == "number" and tostring(value) or text(value, what)
    end),
    missing_values = {},
    skipped = {},
  }
  for _, marker in ipairs(parsing.missing) do
    local number = tonumber(marker)
    if number and not (marker:find "^%-?%d+$" and math.abs(number + 0.0) >= 2 ^ 53) then
      table.insert(parsing.missing_values, number) -- a long whole number would match its neighbours too
    end
  end
  if parsing.thousands and parsing.thousands == parsing.decimal then
    core.expected(parsing.thousands, "thousands", "another mark than decimal")
  end
  if options.header ~= nil then
    parsing.header = check.flag(options.header, "header")
  end
  if type(options.skip) == "table" then
    parsing.skipped = list_of(options.skip, "skip", function(line)
      return check.integer(line, "a line to skip", 1)
    end)
    table.sort(parsing.skipped)
  elseif options.skip ~= nil then
    parsing.skip = check.integer(options.skip, "skip", 0)
  end
  return parsing
end

---Text that a spreadsheet would run gets an apostrophe before it. That includes text after anything that a
---spreadsheet in another country might take for the separator. src/io/table/guards.c removes it again.
---@param label string
---@return string
local function defuse(label)
  return ((";" .. label):gsub("([,;\t\r\n])('*[ \"]*[=+%-@])", "%1'%2"):sub(2))
end

---Gives every column a name of its own: "column3" if it has none, and "x.1" for a second "x".
---@param header string[]
---@return string[] names
---@return table<string, integer|false> positions false for a name that the file repeats
local function name_columns(header)
  local names, positions, repeats = {}, {}, {}
  for i, written in ipairs(header) do
    names[i] = written ~= "" and written or "column" .. i
    positions[names[i]] = positions[names[i]] == nil and i
  end
  for i, name in ipairs(names) do
    if repeats[name] then
      repeat
        repeats[name] = repeats[name] + 1
        names[i] = name .. "." .. repeats[name]
      until positions[names[i]] == nil
      positions[names[i]] = i
    elseif not positions[name] then
      repeats[name] = 0
    end
  end
  return names, positions
end

---@param path string
---@param names string[]
---@param positions table<string, integer|false>
---@return fun(column: any, what: string): integer
local function column_finder(path, names, positions)
  return function(column, what)
    if type(column) ~= "string" then
      local position = type(column) == "number" and math.tointeger(column) or 0
      if position == 0 or position > #names or position < -#names then
        core.expected(column, "each of " .. what, ("a name or a position in 1..%d"):format(#names))
      end
      return position < 0 and position + #names + 1 or position
    elseif positions[column] == false then
      check.fail('cannot read %s: several columns are called "%s"; give a position in %s', path, column, what)
    elseif not positions[column] then
      local shown = table.concat(names, '", "', 1, math.min(#names, SHOWN_NAMES))
      local more = #names > SHOWN_NAMES and " and more" or ""
      check.fail('cannot read %s: it has no column called "%s", only "%s"%s', path, column, shown, more)
    end
    return positions[column] --[[@as integer]]
  end
end

---@param path string
---@param options table
---@param warnings string[] to add to
---@return gibbous.Tensor
---@return gibbous.TableInfo?
local function load(path, options, warnings)
  local info = { names = {}, categories = {} }
  local x, doubts, categories, long_numbers = core.read_table(path, parsing_of(options), function(header, first)
    local names, positions = name_columns(header)
    local find = column_finder(path, names, positions)
    local chosen, as_text = list_of(options.columns, "columns", find), {}
    if options.columns == nil then
      for position = first, #names do
        chosen[#chosen + 1] = position
      end
    elseif #chosen == 0 then
      check.fail "columns must list at least one column"
    end
    for _, position in ipairs(list_of(options.text, "text", find)) do
      as_text[position] = true
    end
    for i, position in ipairs(chosen) do
      info.names[i] = names[position]
    end
    return chosen, as_text
  end)
  for i, labels in pairs(categories or {}) do
    info.categories[info.names[i]] = labels
  end
  for i, numbers in pairs(long_numbers or {}) do
    info.exact = info.exact or {}
    info.exact[info.names[i]] = numbers
  end
  table.move(doubts, 1, #doubts, 1, warnings)
  return x, categories and info
end

---@param label string
---@return string
local function quoted(label)
  return '"' .. defuse(label):gsub('"', '""') .. '"'
end

---Names are always quoted and labels only if they must be, which marks even a header of numbers as one. Quotes
---also keep NA and 007 labels. A column of nothing but plain numbers, such as 1 and 2.5, is written as numbers.
---@param labels string[]
---@return string[] cells
local function label_cells(labels)
  local cells, all_numbers = {}, true
  for _, label in ipairs(labels) do
    all_numbers = all_numbers and core.cell_kind(label) == "number" and not label:find "^0%d"
  end
  for i, label in ipairs(labels) do
    local bare = all_numbers and label:find "^%-?%d[%w.]*$"
      or label:find "^%w[%w.]*$" and core.cell_kind(label) == "text"
    cells[i] = bare and label or quoted(label)
  end
  return cells
end

---@param list any
---@return table numbers as core.write_table takes them
local function exact_cells(list)
  local value_of = {}
  local numbers = list_of(list, "exact", function(digits, what)
    if not text(digits, what):find "^%-?%d+$" then
      core.expected(digits, "each number in exact", "a string of digits")
    end
    value_of[digits] = tonumber(digits) + 0.0
    return digits
  end) --[[@as table]]
  table.sort(numbers, function(a, b)
    return value_of[a] < value_of[b]
  end)
  numbers.exact = true
  return numbers
end

---@param options table
---@param width integer
---@return string[] header cells
---@return table<integer, string[]> labels cells by column
local function text_of(options, width)
  local names, header, labels, positions = list_of(options.names, "names", text), {}, {}, {}
  if options.names ~= nil and #names ~= width then
    check.fail("names must have one name for each of the %d columns, got %d", width, #names)
  end
  for i, name in ipairs(names) do
    if not name:find "%S" then
      core.expected(name, "each of names", "more than blanks")
    end
    header[i], positions[name] = quoted(name), i
  end
  for _, key in ipairs { "categories", "exact" } do
    if options[key] ~= nil and type(options[key]) ~= "table" then
      core.expected(options[key], key, "a table of lists by column name")
    end
  end
  for name, list in pairs(options.exact or {}) do
    if positions[name] then
      labels[positions[name]] = exact_cells(list)
    end
  end
  for name, list in pairs(options.categories or {}) do
    if not positions[name] then
      core.expected(name, "each key of categories", "one of names")
    end
    labels[positions[name]] = label_cells(list_of(list, "categories", text))
  end
  return header, labels
end

local tables = {}

---Whether a text is NA or the like.
---@param label string
---@return boolean
function tables.means_missing(label)
  return core.cell_kind(label) == "missing"
end

---@param usual_separator string for saving
---@return gibbous.files.Format
function tables.format(usual_separator)
  return {
    load = load,
    load_options = "columns, header, separator, decimal, thousands, skip, missing, text, encoding, info",
    save_options = "names, categories, exact, separator, decimal",
    save = function(path, x, options, gzip)
      local matrix = check.tensor(x, "x"):ndim() < 2 and x:reshape(x:numel(), 1) or x
      if matrix:ndim() > 2 or matrix:size(2) < 1 or matrix:size(2) > MOST_COLUMNS then
        core.expected(x, "a table", ("a vector, or a matrix of 1 to %d columns"):format(MOST_COLUMNS))
      end
      local decimal = check.choice(options.decimal, "decimal", { ".", "," })
      local separator = separator_of(options.separator) or decimal == usual_separator and ";" or usual_separator
      if separator == decimal then
        core.expected(separator, "separator", "another mark than decimal")
      end
      local header, labels = text_of(options, matrix:size(2))
      core.write_table(path, matrix, {
        header = #header > 0 and table.concat(header, separator) .. "\n" or "",
        separator = separator,
        decimal = decimal,
        labels = labels,
        gzip = gzip,
      })
    end,
  }
end

return tables
