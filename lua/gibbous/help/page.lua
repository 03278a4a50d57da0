-- The text that gb.help prints for a function or a topic.
local catalog = require "gibbous.help.catalog"
local layout = require "gibbous.help.layout"

local WIDTH = 80

local page = {}

---Refills paragraphs and the items of lists. Tables and indented lines stay as they are.
---@param text string Markdown
---@return string
local function prose(text)
  local blocks = {}
  text = text:gsub("%[([^%]]*)%]%([%w./#_-]*%.md[%w#_-]*%)", "%1")
  for block in (text .. "\n\n"):gmatch "(.-)\n\n+" do
    local items = {}
    for item in (block:gsub("\n%- ", "\0- ")):gmatch "[^\0]+" do
      local bullet, rest = item:match "^(%- )(.*)$"
      items[#items + 1] = layout.wrap("  " .. (bullet or ""), rest or item, WIDTH)
    end
    local verbatim = block:find "^[| ]" or block:find "^```"
    blocks[#blocks + 1] = verbatim and "  " .. block:gsub("\n", "\n  ") or table.concat(items, "\n")
  end
  return table.concat(blocks, "\n\n")
end

---@param item gibbous.help.Item
---@return string
local function describe(item)
  return catalog.short(item.type) .. (item.text ~= "" and ": " .. item.text or "")
end

---@param entry gibbous.help.Entry
---@param all gibbous.help.Catalog
---@return string
function page.of_function(entry, all)
  local rows = {}
  for i, line in ipairs(catalog.details(entry, all)) do
    rows[i] =
      { (line.owner and "  " or "") .. (line.item.name == "" and "→" or line.item.name), describe(line.item) }
  end
  local blocks = { catalog.signature(entry), prose(entry.text) }
  blocks[#blocks + 1] = #rows > 0 and layout.list(rows, WIDTH) or nil
  blocks[#blocks + 1] = entry.example and "Example:\n  " .. entry.example:gsub("\n", "\n  ")
  blocks[#blocks + 1] = ("Topic: %s"):format(entry.topic.name)
  return table.concat(blocks, "\n\n")
end

---@param entries gibbous.help.Entry[]
---@return string
function page.of_choices(entries)
  local rows, previous = {}, ""
  for _, entry in ipairs(entries) do
    if entry.name == previous .. "_" then -- its in-place form shares the row
      rows[#rows][1] = previous .. "[_]"
    else
      rows[#rows + 1] = { entry.name, catalog.summary(entry) }
    end
    previous = entry.name
  end
  return layout.list(rows, WIDTH)
end

---@param topic gibbous.help.Topic
---@return string
function page.of_topic(topic)
  local blocks = { topic.title }
  blocks[#blocks + 1] = topic.text ~= "" and prose(topic.text) or nil
  local rows = {}
  for i, line in ipairs(catalog.object_fields(topic)) do
    rows[i] = { line.owner .. "." .. line.item.name, describe(line.item) }
  end
  blocks[#blocks + 1] = #rows > 0 and layout.list(rows, WIDTH) or nil
  blocks[#blocks + 1] = page.of_choices(topic.functions)
  return table.concat(blocks, "\n\n")
end

---@param all gibbous.help.Catalog
---@return string
function page.overview(all)
  local rows = {}
  for i, topic in ipairs(all.topics) do
    rows[i] = { topic.name, topic.title }
  end
  return 'gb.help "name", or ?name in the REPL, explains a function or one of these topics:\n\n'
    .. layout.list(rows, WIDTH)
    .. "\n\n"
    .. prose "Indices count from 1. A tensor is always truthy and never == a number: use x:eq(y) and x:lt(y)."
end

return page
