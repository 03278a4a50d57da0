-- Reads a file of LuaLS definitions from types/api.

---A parameter, a result or a field.
---@class gibbous.help.Item
---@field name string
---@field optional boolean
---@field type string
---@field text string

---A function, or a class with fields.
---@class gibbous.help.Entry
---@field name string such as gb.som.new, Som:train or gibbous.SomOptions
---@field key string the name that a function's errors carry, such as gb.som:train
---@field text string
---@field example? string
---@field parameters gibbous.help.Item[]
---@field results gibbous.help.Item[]
---@field fields gibbous.help.Item[]
---@field parent? string a class's
---@field is_object? boolean a class with methods, and not one of options or results
---@field topic gibbous.help.Topic

---@class gibbous.help.Topic
---@field name string the file's
---@field title string
---@field text string the comment after the title
---@field functions gibbous.help.Entry[]
---@field classes gibbous.help.Entry[]
---@field aliases table<string, string> the type that each stands for

---A type ends at the first space that is outside brackets and does not follow a colon, comma or bar.
---@param text string
---@return string type
---@return string rest
local function split_type(text)
  local masked = text
  for _, pair in ipairs { "%b()", "%b{}", "%b<>", '%b""', "[:,] ", " ?| ?" } do
    masked = masked:gsub(pair, function(part)
      return ("_"):rep(#part)
    end)
  end
  local length = #masked:match "^%S*"
  return text:sub(1, length), (text:sub(length + 1):gsub("^%s*#?%s*", ""))
end

---@param text string after @param or @field
---@return gibbous.help.Item
local function named_item(text)
  local name, optional, rest = text:match "^([^%s?]+)(%??)%s+(.*)$"
  local type, remark = split_type(rest)
  return { name = name, optional = optional == "?", type = type, text = remark }
end

---@param lines string[] of one comment, without their dashes
---@param topic gibbous.help.Topic
---@return gibbous.help.Entry
local function read_comment(lines, topic)
  local entry = { name = "", key = "", text = "", parameters = {}, results = {}, fields = {}, topic = topic }
  local prose, item = {}, nil
  for _, line in ipairs(lines) do
    local tag, rest = line:match "^@(%a+)%s*(.*)$"
    if tag == "param" or tag == "field" then
      item = named_item(rest)
      table.insert(tag == "param" and entry.parameters or entry.fields, item)
    elseif tag == "return" then
      local type, remark = split_type(rest)
      item = { name = "", optional = false, type = type, text = remark }
      table.insert(entry.results, item)
    elseif tag == "alias" then
      local name, type = rest:match "^(%S+)%s*(.*)$"
      topic.aliases[name] = type ~= "" and split_type(type) or nil
    elseif tag == "class" then
      entry.name, entry.parent = rest:match "^[%w_.]+", rest:match "^[%w_.]+%s*:%s*([%w_.]+)"
    elseif item and not tag then
      item.text = (item.text .. " " .. line):gsub("^ +", ""):gsub("  +", " ")
    elseif not tag then
      prose[#prose + 1] = line
    end
  end
  local text = table.concat(prose, "\n")
  entry.example = text:match "```lua\n(.-)\n```"
  entry.text = text:gsub("\n*```lua\n.-\n```", "", 1):match "^%s*(.-)%s*$"
  return entry
end

---@param name string the file's, without its extension
---@param source string
---@return gibbous.help.Topic
return function(name, source)
  local title, start = source:match "^%-%-%-@meta[^\n]*\n%-%- ([^\n]+)\n()"
  assert(title, name .. ": definitions must start with ---@meta and a title")
  local topic, comment, introduction =
    { name = name, title = title, text = "", functions = {}, classes = {}, aliases = {} }, {}, {}
  local class_of = {} -- by the local variable that stands for it
  for line in (source .. "\n"):gmatch("([^\n]*)\n", start) do
    if line:find "^%-%-%-" then
      comment[#comment + 1] = line:sub(4)
    elseif line:find "^%-%-" and not next(class_of) then
      introduction[#introduction + 1] = line:gsub("^%-%- ?", "")
    elseif #comment > 0 then
      local entry, defined = read_comment(comment, topic), line:match "^function ([%w_.:]+)%("
      if defined then
        local object, method = defined:match "^([%w_]+):(.*)$"
        entry.name = defined
        entry.key = object and ("gb.%s:%s"):format(class_of[object]:match("[^.]*$"):lower(), method) or defined
        table.insert(topic.functions, entry)
      elseif entry.name ~= "" then
        local variable = line:match "^local ([%w_]+)"
        class_of[variable or ""], entry.is_object = entry.name, variable ~= nil
        topic.classes[#topic.classes + 1] = #entry.fields > 0 and entry or nil
      end
      comment = {}
    end
  end
  topic.text = table.concat(introduction, "\n"):match "^%s*(.-)%s*$"
  return topic
end
