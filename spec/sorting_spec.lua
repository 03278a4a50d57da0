local gb = require "gibbous"
local h = require "spec.support.helpers"
local NAN, INF = h.NAN, h.INF

local function stable_order(list, descending)
  local order = h.list(#list, math.tointeger)
  table.sort(order, function(a, b)
    return list[a] == list[b] and a < b or list[a] ~= list[b] and (list[a] < list[b]) ~= descending
  end)
  return order
end

h.each_device("sorting", function()
  for _, dtype in ipairs { "float32", "float64", "int64", "int32", "uint8" } do
    it("is stable for short and long rows of " .. dtype .. " #kernels", function()
      for _, shape in ipairs { { 1, 1 }, { 70, 7 }, { 3, 256 }, { 3, 257 }, { 1, 9000 } } do
        local rows = h.matrix(shape[1], shape[2], function()
          return dtype == "uint8" and math.random(0, 255)
            or math.random(-300, 300) * (dtype:find "int" and 70001 or 0.25)
        end)
        local x = gb.tensor(rows, { dtype = dtype })
        for _, descending in ipairs { false, true } do
          local expected = h.list(#rows, function(i)
            return stable_order(rows[i], descending)
          end)
          h.close(expected, x:argsort { descending = descending })
          h.close(expected, x:t():argsort(1, { descending = descending }):t())
        end
      end
    end)
  end

  it("puts NaN last, and the two zeros together", function()
    local x = gb.tensor { NAN, 0.0, INF, -0.0, -INF, -NAN, 0.0 }
    assert.same({ 5, 2, 4, 7, 3, 1, 6 }, x:argsort():totable())
    h.close({ -INF, 0, 0, 0, INF, NAN, NAN }, x:sort())
    h.close({ -INF, 0, INF, NAN }, x:unique())
    assert.same({ { 0 }, { 2, 0 } }, { gb.zeros(0):unique():shape(), gb.zeros(2, 0):sort():shape() })
  end)

  it("finds the top k", function()
    local x = gb.tensor { { 3, 9, 9, 1 }, { 4, 2, 8, 6 } }
    h.close({ 9, 9, 8, 6, 2, 3, 3, 4 }, { x:topk(2) })
    h.close({ 3, 2, 8, 1, 1, 2, 2, 1 }, { x:topk(1, 1, { largest = false }) })
    h.fails("gb.topk: k must be in 0..4, got 5", gb.topk, x, 5)
  end)

  it("searches sorted values #kernels", function()
    local sorted, values = gb.tensor { 1, 2, 2, 5 }, gb.tensor({ 0, 2, 3, 9 }, h.I64)
    h.close(
      { 1, 2, 4, 5, 1, 4, 4, 5 },
      { sorted:searchsorted(values), sorted:searchsorted(values, { right = true }) }
    )
    assert.equal(4, sorted:to("int32"):searchsorted(2.5))
    h.close({ 1, 1, 1, 1 }, gb.zeros(0):searchsorted(values))
  end)
end)

h.each_device("counting", function()
  it("classes from 1", function()
    local labels = gb.tensor({ 3, 1, 3 }, { dtype = "uint8" })
    h.close({ 1, 0, 2, 1, 0, 2, 0 }, { labels:bincount(), labels:bincount(4) })
    h.close({ 2, 0, 1.5 }, labels:bincount { weights = gb.tensor { 1, 2, 0.5 } })
    assert.same({ { 0, 0, 1 }, { 1, 0, 0 }, { 0, 0, 1 } }, labels:one_hot():totable())
    assert.same({ 3, 5 }, labels:one_hot({ size = 5 }):shape())
    h.fails("in 1..2, got 3", gb.bincount, labels, 2)
    h.fails("in 1..2, got -1", gb.one_hot, gb.tensor { -1 }, 2)
    h.fails("got 0", gb.bincount, gb.tensor { 0, 1 })
  end)

  it("values into bins", function()
    local x = gb.tensor { 0, 0.9, 1, 2.5, 4, NAN }
    h.close({ 2, 1, 1, 1 }, x:histogram(4))
    h.close({ 2, 1 }, x:histogram(2, { range = { 0, 2 } }))
    h.close({ 2, 2 }, x:histogram(gb.tensor { 0.5, 2, 4 }))
    h.close({ 0, 3, 0 }, gb.ones(3):histogram(3))
    h.fails("ascending", gb.histogram, x, gb.tensor { 2, 1 })
  end)
end)
