-- Finds what a name or a value refers to.
local catalog = require "gibbous.help.catalog"
local core = require "gibbous.core"
local page = require "gibbous.help.page"
local gb = core.gb

local MOST_SUGGESTIONS, LONGEST_NAME = 6, 100
local all = catalog.embedded()

local lookup = {}

---@param name string
---@return string
local function last_word(name)
  return name:match "[^.:]*$"
end

---@param test fun(entry: gibbous.help.Entry): any
---@return gibbous.help.Entry[]
local function functions_where(test)
  local found = {}
  for _, topic in ipairs(all.topics) do
    for _, entry in ipairs(topic.functions) do
      found[#found + 1] = test(entry) and entry or nil
    end
  end
  return found
end

---@param name string such as gb.som.new, som.new, x:sum, map:train, train or som
---@return string?
local function explain_name(name)
  name = name:gsub("^gb%.", ""):gsub("%(%)$", "")
  local exact, word = all.functions["gb." .. name:lower()] or all.functions["gb." .. name], last_word(name)
  if exact then
    return page.of_function(exact, all)
  elseif all.topic_named[name] then
    return page.of_topic(all.topic_named[name])
  end
  local found = functions_where(function(entry)
    if name:find ":" then -- the object may have any name
      return entry.name:match ":(.*)" == word or all.tensor_methods[word] == entry
    end
    return last_word(entry.name) == name
  end)
  if #found > 1 then
    return ("%s may be:\n\n%s"):format(name, page.of_choices(found))
  end
  return found[1] and page.of_function(found[1], all)
end

---A namespace or a model belongs to the topic of its functions.
---@param value table
---@return gibbous.help.Topic?
local function topic_of(value)
  local methods = rawget(debug.getmetatable(value) or {}, "__index")
  for _, field in next, type(methods) == "table" and methods or value do
    local entry = all.functions[core.names()[field]]
    if entry then
      return entry.topic
    end
  end
end

---@return string
function lookup.overview()
  return page.overview(all)
end

---@param subject any a name, or a function, namespace, tensor or model
---@return string? text
function lookup.explain(subject)
  if type(subject) == "string" then
    return #subject <= LONGEST_NAME and explain_name(subject) or nil
  elseif rawequal(subject, gb) then
    return page.overview(all)
  end
  local entry = type(subject) == "function" and all.functions[core.names()[subject]]
  local topic = gb.is_tensor(subject) and all.topic_named.tensors
    or type(subject) == "table" and topic_of(subject)
  return entry and page.of_function(entry, all) or topic and page.of_topic(topic) or nil
end

---How many insertions, deletions, changes and swaps of neighbours turn one word into the other.
---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local d = {}
  for i = 0, #a do
    d[i] = { [0] = i }
    for j = 1, #b do
      local same = a:byte(i) == b:byte(j)
      d[i][j] = i == 0 and j or math.min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (same and 0 or 1))
      if i > 1 and j > 1 and a:sub(i - 1, i) == b:sub(j - 1, j):reverse() then
        d[i][j] = math.min(d[i][j], d[i - 2][j - 2] + 1)
      end
    end
  end
  return d[#a][#b]
end

---What to say of a name that is not known: those spelt nearly so come first, then those that contain it, then
---those whose summary does.
---@param name string
---@return string
function lookup.suggest(name)
  name = name:sub(1, LONGEST_NAME)
  local word, scores, names = last_word(name):lower(), {}, {}
  local function consider(candidate, summary)
    local distance = edit_distance(word, last_word(candidate))
    scores[candidate] = distance <= math.max(1, #word // 3) and distance
      or #word > 2 and (candidate:find(word, 1, true) and 10 or summary:lower():find(word, 1, true) and 20)
    names[#names + 1] = scores[candidate] and candidate or nil
  end
  for _, topic in ipairs(all.topics) do
    consider(topic.name, topic.title)
    for _, entry in ipairs(topic.functions) do
      if not all.functions[entry.key:match "^(.*)_$"] then
        consider(entry.name, catalog.summary(entry))
      end
    end
  end
  table.sort(names, function(a, b)
    return scores[a] < scores[b] or scores[a] == scores[b] and a < b
  end)
  local near = table.concat(names, ", ", 1, math.min(#names, MOST_SUGGESTIONS))
  return ('nothing is named "%s"; %s'):format(
    name,
    #names > 0 and ("did you mean %s?"):format(near) or "gb.help() lists the topics"
  )
end

return lookup
