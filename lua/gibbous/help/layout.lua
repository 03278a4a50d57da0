-- Lays out text for a terminal.
local layout = {}

---@param text string
---@return integer
function layout.width(text)
  return utf8.len(text) or #text
end

---@param text string
---@param width integer
---@return string
function layout.pad(text, width)
  return text .. (" "):rep(width - layout.width(text))
end

---Fills lines with words. The first starts with `lead`, and the others with as much space.
---@param lead string
---@param text string
---@param width integer
---@return string
function layout.wrap(lead, text, width)
  local lines, empty = { lead }, true
  for word in text:gmatch "%S+" do
    if not empty and layout.width(lines[#lines]) + 1 + layout.width(word) > width then
      lines[#lines + 1], empty = (" "):rep(layout.width(lead)), true
    end
    lines[#lines], empty = lines[#lines] .. (empty and "" or " ") .. word, false
  end
  return (table.concat(lines, "\n"):gsub(" +$", ""))
end

---Pairs of a label and its text, with the texts aligned unless a label is very long.
---@param rows string[][]
---@param width integer
---@return string
function layout.list(rows, width)
  local lines, widest = {}, 0
  for _, row in ipairs(rows) do
    widest = math.max(widest, layout.width(row[1]) <= width // 3 and layout.width(row[1]) or 0)
  end
  for i, row in ipairs(rows) do
    lines[i] = layout.wrap("  " .. layout.pad(row[1], widest) .. "  ", row[2], width)
  end
  return table.concat(lines, "\n")
end

---Words down columns, as `ls` has them.
---@param words string[]
---@param width integer
---@return string
function layout.columns(words, width)
  local widest, lines = 0, {}
  for _, word in ipairs(words) do
    widest = math.max(widest, layout.width(word) + 2)
  end
  local rows = math.ceil(#words / math.max(width // widest, 1))
  for i, word in ipairs(words) do
    local row = (i - 1) % rows + 1
    lines[row] = (lines[row] or "") .. (i + rows > #words and word or layout.pad(word, widest))
  end
  return table.concat(lines, "\n")
end

return layout
