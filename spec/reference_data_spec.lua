-- Published results for public data. A spec is skipped where its files are absent: see docs/development.md.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function with(name, description, test)
  local path = h.with_reference(name, description)
  if path then
    require("busted").it(description, function()
      test(path)
    end)
  end
end

-- A NIST file's text, and its numbers from the line that the data starts on.
local function read_nist(path, first_line)
  return h.read(path), gb.load(path, { format = "txt", skip = first_line - 1, header = false })
end

h.each_device("published results", function()
  -- Storing NumAcc3 and NumAcc4 in float64 already costs 4e-10 and 6e-9 of their deviations.
  local UNIVARIATE = {
    Lew = { 53, 1e-14 },
    Lottery = { 44, 1e-14 },
    Mavro = { 61, 1e-12 },
    Michelso = { 61, 1e-12 },
    PiDigits = { 61, 1e-12 },
    NumAcc1 = { 61, 0 },
    NumAcc2 = { 61, 1e-14 },
    NumAcc3 = { 61, 4e-10 },
    NumAcc4 = { 61, 6e-9 },
  }
  for name, file in pairs(UNIVARIATE) do
    with("nist/" .. name .. ".txt", "of NIST's " .. name .. " are met", function(path)
      local text, column = read_nist(path, file[1])
      local x = column:flatten()
      local function certified(label, key)
        return tonumber(text:match(label .. ":%s+(%-?[%d.]+)") or text:match("\n" .. key .. "%s+=%s+(%S+)"))
      end
      h.close(certified("ybar", "mean"), x:mean(), 1e-14, 0)
      h.close(certified(" s", "standardDeviation"), x:std { ddof = 1 }, file[2], 0)
      h.close(certified(" s", "standardDeviation"), gb.cov(x):sqrt(), file[2] + 1e-15, 0)
      h.close(
        certified("r%(1%)", "autocorrelationCoefficient"),
        gb.xcorr(x, x, 1, { center = true, normalize = "coeff" })[3],
        file[2] + 1e-13
      )
    end)
  end

  for name, tolerance in pairs { Norris = 1e-11, Longley = 1e-9 } do
    with("nist/" .. name .. ".dat", "of NIST's regression " .. name .. " are met", function(path)
      local text, data = read_nist(path, 61)
      local certified, y, design = {}, data[{ {}, 1 }], data:clone()
      for estimate in text:gmatch "\n%s+B%d%s+(%-?%d[%d.E+-]+)" do
        certified[#certified + 1] = tonumber(estimate)
      end
      design[{ {}, 1 }] = 1
      local fit = gb.linalg.lstsq(design, y)
      h.close(certified, fit, tolerance, 0)
      h.close(tonumber(text:match "R%-Squared%s+([%d.]+)"), gb.pearson(y, design:matmul(fit)) ^ 2, 1e-12)
    end)
  end

  with("anscombe/anscombe.csv", "of Anscombe's quartet are met", function(path)
    local sets = gb.load(path, { columns = { "x", "y" } }):reshape(4, 11, 2)
    local r = { 0.81642, 0.81624, 0.81629, 0.81652 }
    h.close(r, gb.pearson(sets[{ {}, {}, 1 }], sets[{ {}, {}, 2 }], 2), 5e-6, 0.2)
    for i, set in sets:rows() do
      h.close({ r[i], 11 }, { gb.corrcoef(set)[{ 1, 2 }], gb.cov(set)[{ 1, 1 }] }, 5e-6, 0.2)
    end
  end)

  with("ann_bigann10k/base.bvecs", "for the 100 nearest of BIGANN's vectors are met", function(path)
    local base, queries = gb.load(path), gb.load((path:gsub("base", "query")))
    local truth = gb.load((path:gsub("base.bvecs", "groundtruth.ivecs"))) + 1
    local squares, rows = gb.knn.search(base, queries, 100, { squared = true })
    h.close((base[truth]:to "int64" - queries:unsqueeze(2)):sum_squares(3), squares)
    assert.equal(8, rows:ne(truth):sum()) -- ties that the file does not give lowest first
  end)
end)
