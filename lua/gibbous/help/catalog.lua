-- All the definitions, indexed.
local core = require "gibbous.core"
local parse = require "gibbous.help.parse"

---@class gibbous.help.Catalog
---@field topics gibbous.help.Topic[] by name
---@field topic_named table<string, gibbous.help.Topic>
---@field functions table<string, gibbous.help.Entry> by key
---@field classes table<string, gibbous.help.Entry>
---@field tensor_methods table<string, gibbous.help.Entry> the functions of `gb` that take a tensor first

local catalog = {}

---Spells out the aliases in parameters and fields, since a reader cannot follow them as an editor does.
---@param topics gibbous.help.Topic[]
local function expand_aliases(topics)
  local aliases = {}
  for _, topic in ipairs(topics) do
    for name, type in pairs(topic.aliases) do
      aliases[name] = type
    end
  end
  local function expand(name, brackets)
    return aliases[name] and (brackets == "" and "%s" or "(%s)[]"):format(aliases[name])
  end
  for _, topic in ipairs(topics) do
    for kind, part in pairs { functions = "parameters", classes = "fields" } do
      for _, entry in ipairs(topic[kind]) do
        for _, item in ipairs(entry[part]) do
          item.type = item.type:gsub("(gibbous%.[%w_.]+)(%[?%]?)", expand)
        end
      end
    end
  end
end

---@param sources table<string, string> each topic's definitions
---@return gibbous.help.Catalog
function catalog.new(sources)
  local all = { topics = {}, topic_named = {}, functions = {}, classes = {}, tensor_methods = {} }
  for name, source in pairs(sources) do
    local topic = parse(name, source)
    all.topics[#all.topics + 1], all.topic_named[name] = topic, topic
    for _, class in ipairs(topic.classes) do
      all.classes[class.name] = class
    end
    for _, entry in ipairs(topic.functions) do
      assert(not all.functions[entry.key], entry.name .. " is defined twice")
      all.functions[entry.key] = entry
      local method, first = entry.name:match "^gb%.([%w_]+)$", entry.parameters[1]
      if method and first and (first.type .. "|"):find "^gibbous%.Tensor|" then
        all.tensor_methods[method] = entry
      end
    end
  end
  table.sort(all.topics, function(a, b)
    return a.name < b.name
  end)
  expand_aliases(all.topics)
  return all
end

local embedded

---Those built into the module.
---@return gibbous.help.Catalog
function catalog.embedded()
  embedded = embedded or catalog.new(core.definitions())
  return embedded
end

---A type without the prefix that all of ours have.
---@param type string
---@return string
function catalog.short(type)
  return (
    type
      :gsub("gibbous%.Tensor|any", "gibbous.Result")
      :gsub("gibbous%.Result", "Tensor|number")
      :gsub("gibbous%.", "")
  )
end

---@param entry gibbous.help.Entry
---@return string
function catalog.signature(entry)
  local parameters, results = {}, {}
  for i, parameter in ipairs(entry.parameters) do
    parameters[i] = parameter.name .. (parameter.optional and "?" or "")
  end
  for i, result in ipairs(entry.results) do
    results[i] = catalog.short(result.type)
  end
  local arrow = #results > 0 and " → " .. table.concat(results, ", ") or ""
  return ("%s(%s)%s"):format(entry.name, table.concat(parameters, ", "), arrow)
end

---@alias gibbous.help.Line { item: gibbous.help.Item, owner?: string }

---The parameters and any results that need saying, each followed by its fields if it is a table of options or
---results.
---@param entry gibbous.help.Entry
---@param all gibbous.help.Catalog
---@return gibbous.help.Line[]
function catalog.details(entry, all)
  local lines = {}
  for _, items in ipairs { entry.parameters, entry.results } do
    for _, item in ipairs(items) do
      local named = all.classes[item.type]
      local class = named and not named.is_object and named or nil
      if item.name ~= "" or item.text ~= "" or class then
        lines[#lines + 1] = { item = item }
      end
      while class do
        for _, field in ipairs(class.fields) do
          lines[#lines + 1] = { item = field, owner = item.name }
        end
        class = all.classes[class.parent]
      end
    end
  end
  return lines
end

---The fields of a topic's models, and of its namespaces.
---@param topic gibbous.help.Topic
---@return gibbous.help.Line[]
function catalog.object_fields(topic)
  local lines = {}
  for _, class in ipairs(topic.classes) do
    for _, field in ipairs(class.is_object and class.fields or {}) do
      lines[#lines + 1] =
        { item = field, owner = class.name == "gibbous" and "gb" or catalog.short(class.name) }
    end
  end
  return lines
end

---The first sentence.
---@param entry gibbous.help.Entry
---@return string
function catalog.summary(entry)
  local paragraph = (entry.text .. "\n\n"):match("^(.-)\n\n"):gsub("\n", " ")
  return paragraph:match "^(.-%.) " or paragraph
end

return catalog
