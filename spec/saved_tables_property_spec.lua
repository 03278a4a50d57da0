-- A random table that is saved loads back the same: its names, its labels, and every digit of its numbers.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local LABELS = {
  "BW", "NA", "N/A", "#N/A", "NULL", "null", "nan", "NaN", "None", "TRUE", "##x", "# x", "#", "#tag", "Total",
  "a b", "a,b", "a;b", "a\tb", "a|b", 'a "b"', "a\nb", "\u{e9}t\u{e9}", "=x", "'=x", "-b", "(a)", "a;+b", "@data",
  "sep=;", "it's",
}
local NUMBER_LIKE = { "007", "7", "1e5", "Inf", "9007199254740993" }
local NAMES = { "id", "NA", "#n", "## x", "1990", "Body mass", "p,q", "-log p", "'+q", "x\ny" }

local function pick(list)
  return list[math.random(#list)]
end

local function sometimes()
  return math.random(4) == 1
end

-- Each gives a column's cells, as text for labels and long IDs.
local KINDS = {
  function(rows)
    return h.list(rows, function()
      return sometimes() and math.random(-9, 9) + 0.0 or h.gaussian() * 10 ^ math.random(-20, 20)
    end)
  end,
  function(rows)
    return h.list(rows, function()
      return pick(LABELS)
    end)
  end,
  function(rows) -- labels like numbers are told from numbers by a plain word among them
    return h.list(rows, function(i)
      return i == rows and "BW" or pick(sometimes() and LABELS or NUMBER_LIKE)
    end)
  end,
  function(rows) -- neighbours, which float64 cannot tell apart
    local first = math.random(1 << 53, 1 << 60) // 1024 * 1024
    return h.list(rows, function(i)
      return tostring(first + i - 1)
    end)
  end,
}

-- The cells as codes into their labels, which are sorted as the C locale sorts.
local function encode(cells)
  local labels, code_of = {}, {}
  for _, cell in ipairs(cells) do
    labels[#labels + 1] = cell == cell and not code_of[cell] and cell or nil
    code_of[cell == cell and cell or ""] = 0
  end
  table.sort(labels)
  for code, label in ipairs(labels) do
    code_of[label] = code
  end
  return h.list(#cells, function(i)
    return code_of[cells[i]] or h.NAN
  end), labels
end

local function random_table()
  local rows, unused = pick { 2, 3, 8 }, table.move(NAMES, 1, #NAMES, 1, {})
  local columns, info = {}, { names = {}, categories = {} }
  for j = 1, math.random(4) do
    local name, cells = table.remove(unused, math.random(#unused)), pick(KINDS)(rows)
    local is_text = type(cells[1]) == "string"
    cells[3] = rows > 3 and sometimes() and h.NAN or cells[3]
    info.names[j], columns[j] = name, cells
    if is_text then
      columns[j], info.categories[name] = encode(cells)
    end
  end
  return gb.tensor(columns, h.F64):t(), info
end

h.each_device("a saved table", function()
  local path = h.temporary_folder()
  local function ignore() end

  it("loads back the same", function()
    local asked, trials = 0, 600
    for _ = 1, trials do
      local x, info = random_table()
      local file, decimal = path(pick { "t.csv", "t.tsv", "t.txt" }), pick { ".", ".", "," }
      gb.save(file, x, { names = info.names, categories = info.categories, decimal = decimal })
      local bare = h.read(file):gsub('"[^"]*"', ""):gsub("NaN", "") -- with no bare cell, nothing marks the header
      local options = { info = true, on_warning = ignore, header = not bare:find "%w" or nil }
      local ok, y, read = pcall(gb.load, file, options)
      if not ok then -- what could be read two ways is refused, and then the options of the save settle it
        asked, options.header, options.decimal = asked + 1, true, decimal
        options.separator = file:find "tsv$" and "\t" or file:find "txt$" and " " or decimal == "," and ";" or ","
        y, read = gb.load(file, options)
      end
      assert.same(info, read, h.read(file))
      assert.same(x:shape(), y:shape(), h.read(file))
      h.close(x, y, 0, 0, h.read(file))
    end
    assert.is_true(asked < trials / 10, asked .. " needed options")
  end)

  it("keeps every digit of its IDs through a load and a save", function()
    for _ = 1, 100 do
      local ids = h.list(math.random(2, 6), function()
        return sometimes() and math.random(0, 99) or sometimes() and (1 << 60) + math.random(9) or math.random(0)
      end)
      gb.save(path "ids.csv", gb.tensor(ids, h.I64), { names = { "id" } })
      gb.save(path "again.csv", gb.load(path "ids.csv", { info = true, on_warning = ignore }))
      assert.same(ids, gb.load(path "again.csv", h.I64):flatten():totable())
    end
  end)
end)
