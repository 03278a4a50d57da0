-- The reference, in Markdown: an index, and a page for each topic.
local catalog = require "gibbous.help.catalog"
local functors = require "docs.functors"

local reference = {}

---@param label string
---@param item gibbous.help.Item
---@return string
local function row(label, item)
  local type = catalog.short(item.type):gsub("|", "\\|")
  return ("| %s | `%s` | %s |"):format(label, type, (item.text:gsub("|", "\\|")))
end

---@param entry gibbous.help.Entry
---@param all gibbous.help.Catalog
---@return string
local function section(entry, all)
  local rows = {}
  for _, line in ipairs(catalog.details(entry, all)) do
    local name = line.item.name
    rows[#rows + 1] = row(
      line.owner and ("`%s.%s`"):format(line.owner, name) or name == "" and "Result" or "`" .. name .. "`",
      line.item
    )
  end
  local blocks = { "## " .. entry.name, ("`%s`"):format(catalog.signature(entry)), entry.text }
  blocks[#blocks + 1] = #rows > 0
      and "| Name | Type | Meaning or default |\n|---|---|---|\n" .. table.concat(rows, "\n")
    or nil
  blocks[#blocks + 1] = entry.example and ("```lua\n%s\n```"):format(entry.example)
  return table.concat(blocks, "\n\n")
end

---@return string
local function functor_table()
  local rows = { "| Functor | Result | Type |", "|---|---|---|" }
  for _, f in ipairs(functors) do
    local arguments = {}
    for i, argument in ipairs(f.arguments) do
      arguments[i] = argument.name .. (argument.default and "=" .. argument.default or "")
    end
    rows[#rows + 1] = ("| `%s(%s)` | %s | %s |"):format(
      f.name,
      table.concat(arguments, ", "),
      f.meaning,
      f.type
    )
  end
  return table.concat(rows, "\n")
end

---@param topic gibbous.help.Topic
---@param all gibbous.help.Catalog
---@return string
function reference.page(topic, all)
  local source = topic.name == "functors" and "src/ops/functors.def" or ("types/api/%s.lua"):format(topic.name)
  local blocks = { ("<!-- `make docs` writes this page from %s. -->\n# %s"):format(source, topic.title) }
  blocks[#blocks + 1] = topic.text ~= "" and topic.text or nil
  if topic.name == "functors" then
    return table.concat(blocks, "\n\n") .. "\n\n" .. functor_table()
  end
  local rows = { "| Field | Type | Meaning |", "|---|---|---|" }
  for _, line in ipairs(catalog.object_fields(topic)) do
    rows[#rows + 1] = row(("`%s.%s`"):format(line.owner, line.item.name), line.item)
  end
  blocks[#blocks + 1] = #rows > 2 and table.concat(rows, "\n") or nil
  for _, entry in ipairs(topic.functions) do
    blocks[#blocks + 1] = section(entry, all)
  end
  return table.concat(blocks, "\n\n")
end

---@param all gibbous.help.Catalog
---@return string
function reference.index(all)
  local lines = {
    "<!-- `make docs` writes this page from types/api. -->\n# Reference\n",
    "[Basics](basics.md) has the conventions that all of these share. `gb.help` and the REPL's `?name` print the same",
    "entries. In a signature, `?` marks what may be left out; in an example, `-->` marks what it prints.\n",
    "| Topic | Functions |\n|---|---|",
  }
  for _, topic in ipairs(all.topics) do
    local names = {}
    for _, entry in ipairs(topic.functions) do
      local in_place = topic.name == "functors" and entry.name:find "_$"
      names[#names + 1] = not in_place and ("`%s`"):format((entry.name:gsub("^gb%.", ""))) or nil
    end
    lines[#lines + 1] = ("| [%s](reference/%s.md) | %s |"):format(
      topic.title,
      topic.name,
      table.concat(names, " ")
    )
  end
  return table.concat(lines, "\n")
end

return reference
