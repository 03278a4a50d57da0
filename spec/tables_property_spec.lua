-- Random tables in random dialects: each loads as what was written, or is refused with a line and an option.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function pick(list)
  return list[math.random(#list)]
end

local function sometimes()
  return math.random(4) == 1
end

local WORDS = { "New York", "a", "b 2", "c, d", 'e "f"', "g;h", "\u{e9}t\u{e9}" } -- sorted
local NAMES = { "x", "Body mass", "T, K", "n (%)", "p;q", "y2", "z_1" }

local function random_column(rows, kind, decimal)
  local values, cells, used = {}, {}, {}
  for i = 1, rows do
    if kind == "text" then
      values[i] = math.random(#WORDS)
      cells[i], used[values[i]] = WORDS[values[i]], true
    else
      local text = kind:format(kind == "%d" and math.random(-50, 5000) or h.gaussian() * 10 ^ math.random(0, 3))
      values[i], cells[i] = tonumber(text), text:gsub("%.", decimal)
    end
    if i > 2 and kind ~= "text" and math.random(8) == 1 then
      values[i], cells[i] = h.NAN, "NA"
    end
  end
  local rank = 0
  for word = 1, #WORDS do
    rank = rank + (used[word] and 1 or 0)
    used[word] = rank
  end
  for i = 1, kind == "text" and rows or 0 do
    values[i] = used[values[i]]
  end
  return values, cells
end

local function random_table()
  local rows, width = pick { 2, 3, 5, 30 }, math.random(2, 6)
  local separator, decimal, quote_all = pick { ",", ";", "\t", " ", "|" }, pick { ".", ".", "," }, sometimes()
  local values, cells, numeric = {}, {}, math.random(width)
  for j = 1, width do
    local kind = j ~= numeric and sometimes() and "text" or pick { "%d", "%.1f", "%.3f", "%.4e" }
    values[j], cells[j] = random_column(rows, kind, decimal)
  end
  local trailing = sometimes() and separator or ""
  local function line(cell)
    return table.concat(
      h.list(width, function(j)
        local text = cell(j)
        local quoted = quote_all or text:find(separator, 1, true) or text:find '"'
        return quoted and '"' .. text:gsub('"', '""') .. '"' or text
      end),
      separator
    ) .. trailing
  end
  local lines = { sometimes() and pick { "Results", "# made today", "Run of May 5, second try", "" } or nil }
  if not sometimes() then
    lines[#lines + 1] = line(function(j)
      return NAMES[j]
    end)
  end
  for i = 1, rows do
    lines[#lines + 1] = line(function(j)
      return cells[j][i]
    end)
  end
  local expected = h.matrix(rows, width, function(i, j)
    return values[j][i]
  end)
  return table.concat(lines, pick { "\n", "\r\n", "\r" }) .. pick { "", "\n" }, expected
end

describe("a random table", function()
  local path = h.temporary_folder()

  it("is never misread, and seldom refused", function()
    math.randomseed(1)
    local refused, trials = 0, 2000
    for _ = 1, trials do
      local bytes, expected = random_table()
      local ok, x = pcall(gb.load, h.write(path "t.csv", bytes), { device = "cpu" })
      if ok then
        assert.same({ #expected, #expected[1] }, x:shape(), bytes)
        h.close(expected, x, 0, 0, bytes)
      else
        assert.matches("line %d+.*pass {", x)
        refused = refused + 1
      end
    end
    assert.is_true(refused < trials / 20, refused .. " were refused")
  end)
end)
