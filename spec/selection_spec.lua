-- Sorts, top k, quantiles, masks, counts and running sums, at the sizes where either back end changes its method.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local NAN, INF = h.NAN, h.INF

local SPECIAL = { 0.0, -0.0, NAN, -NAN, INF, -INF }

-- Values with ties, of which the wide ones differ both in their highest and in only their lowest bits.
local DRAW = {
  float32 = function()
    return math.random(20) == 1 and SPECIAL[math.random(#SPECIAL)] or math.random(-9000, 9000) / 8
  end,
  float64 = function()
    return math.random(20) == 1 and SPECIAL[math.random(#SPECIAL)]
      or math.random(-40, 40) * (1 + math.random(0, 300) * 2 ^ -52)
  end,
  int64 = function()
    return (math.random(-4, 3) << 61) + (math.random(0, 3) << 30) + math.random(0, 50)
  end,
  int32 = function()
    return math.random(-(1 << 15), (1 << 15) - 1) * 65536 + math.random(0, 1)
  end,
  uint8 = function()
    return math.random(0, 255)
  end,
}

local function is_less(a, b)
  return a < b or a == a and b ~= b
end

-- Fails unless `order` lists each position once, by value and then by position.
local function check_order(values, order, descending)
  assert.equal(#values, #order)
  for i = 2, #order do
    local a, b = values[order[i - 1]], values[order[i]]
    if descending then
      a, b = b, a
    end
    if is_less(b, a) or not is_less(a, b) and order[i - 1] >= order[i] then
      error(("place %d has position %d, after %d"):format(i, order[i], order[i - 1]))
    end
  end
end

-- As h.close, but it tells the two zeros apart, and NaNs by their signs.
local function check_picked(values, order, count, actual)
  assert.equal(count, #actual)
  for i = 1, count do
    local want, got = values[order[i]], actual[i]
    if (want ~= got or want == 0) and ("d"):pack(want) ~= ("d"):pack(got) or want == want and want ~= got then
      error(("place %d should have %s, got %s"):format(i, want, got))
    end
  end
end

local function quantile_of(values, order, q)
  local count = #order
  while count > 1 and values[order[count]] ~= values[order[count]] do
    count = count - 1
  end
  local place = (count - 1) * q
  local below, above = values[order[math.floor(place) + 1]] + 0.0, values[order[math.ceil(place) + 1]] + 0.0
  return below == above and below or below * (1 - place % 1) + above * (place % 1)
end

local function check_rows(dtype, row_count, n, directions)
  local x = gb.tensor(h.matrix(row_count, n, DRAW[dtype]), { dtype = dtype })
  local rows = x:totable()
  for _, descending in ipairs(directions) do
    local orders = x:argsort({ descending = descending }):totable()
    local sorted = x:sort({ descending = descending }):totable()
    for r, row in ipairs(rows) do
      check_order(row, orders[r], descending)
      check_picked(row, orders[r], n, sorted[r])
    end
    for _, k in ipairs { math.min(5, n), n // 3, n - n // 4 } do
      local values, indices = x:topk(k, { largest = descending })
      values, indices = values:totable(), indices:totable()
      for r, row in ipairs(rows) do
        h.close(table.move(orders[r], 1, k, 1, {}), indices[r], 0, 0, "topk of " .. n)
        check_picked(row, orders[r], k, values[r])
      end
    end
    for _, q in ipairs(descending and {} or { 0, 0.5, 0.83 }) do
      local expected = h.list(row_count, function(r)
        return quantile_of(rows[r], orders[r], q)
      end)
      h.close(expected, x:nanquantile(q, 2), dtype == "float64" and 1e-15 or 2e-7) -- one rounding of the result
    end
  end
end

h.each_device("sorting and selecting", function()
  for _, dtype in ipairs { "float32", "float64", "int64", "int32", "uint8" } do
    it("agree with each other and are stable, for rows of " .. dtype .. " #kernels", function()
      for _, n in ipairs { 1, 3, 7, 8, 16, 17, 33, 64, 65, 129, 256, 257, 700 } do
        check_rows(dtype, 3, n, { false, true })
      end
      check_rows(dtype, 100, 20, { false })
      check_rows(dtype, 2, 6000, { dtype == "int64" })
      check_rows(dtype, 2, 6001, { dtype == "int32" })
      check_rows(dtype, 1, 66000, { dtype == "float64" })
    end)
  end

  it("take many long rows, and one long row downward #kernels", function()
    check_rows("float32", 7, 9400, { false })
    check_rows("float32", 1, 66000, { true })
  end)

  it("pick from very many rows of middling length as a sort does", function()
    local x = gb.randint(0, 5000, { 1400, 3101 }):to "float32"
    local order = x:argsort()
    assert.is_true(select(2, x:topk(9, { largest = false })):equal(order:narrow(1, 9, 2)))
    assert.is_true(x:median(2):equal(x:gather(order, 2):select(1551, 2)))
  end)

  it("take rows that are constant, in order, or folded", function()
    local ramp = gb.range(1, 3000)
    for _, x in ipairs { ramp * 0, ramp, -ramp, (ramp - 1500):abs(), ramp % 2, ramp % 333 } do
      local values, order = x:totable(), x:argsort():totable()
      check_order(values, order, false)
      check_picked(values, order, #x, x:sort():totable())
    end
  end)

  it("give the same in a scan", function()
    local X = gb.tensor(h.matrix(4, 90, DRAW.float32))
    local sorted, top, median, bins, classes = gb.scan(function(x)
      local counts = x:histogram(7, { range = { -1000, 1000 } })
      return x:sort(), select(2, x:topk(6)), x:nanmedian(1), counts, (counts % 3 + 1):bincount(3)
    end, X)
    h.close({ X:sort(), (select(2, X:topk(6))), X:nanmedian(2) }, { sorted, top, median })
    for i, x in X:rows() do
      h.close({ x:histogram(7, { range = { -1000, 1000 } }), (bins[i] % 3 + 1):bincount(3) }, { bins[i], classes[i] })
    end
  end)

  it("search any length of sorted values, of each type #kernels", function()
    for dtype, draw in pairs(DRAW) do
      for _, n in ipairs { 1, 2, 7, 100 } do
        local sorted = gb.tensor(h.list(n, draw), { dtype = dtype }):sort()
        local values = gb.cat { sorted, gb.tensor(h.list(20, draw), { dtype = dtype }) }
        local left, right = {}, {}
        for i, value in ipairs(values:totable()) do
          left[i], right[i] = 1, 1
          for _, other in ipairs(sorted:totable()) do
            left[i] = left[i] + (is_less(other, value) and 1 or 0)
            right[i] = right[i] + (is_less(value, other) and 0 or 1)
          end
        end
        h.close({ left, right }, { sorted:searchsorted(values), sorted:searchsorted(values, { right = true }) })
      end
    end
  end)
end)

h.each_device("a mask", function()
  for _, case in ipairs {
    { shape = { 1 }, share = 1 },
    { shape = { 63 }, share = 0.5 },
    { shape = { 5, 205 }, share = 1 },
    { shape = { 700, 3 }, share = 0.05 },
    { shape = { 40, 2, 1, 31 }, share = 0.01 },
    { shape = { 3, 9 }, share = 0 },
    { shape = { 301, 900 }, share = 0.01 },
  } do
    it(("of shape %s picks in order #kernels"):format(table.concat(case.shape, "x")), function()
      local mask = gb.rand(case.shape):lt(case.share)
      local positions, indices = {}, {}
      for position, is_set in ipairs(mask:flatten():totable()) do
        if is_set then
          local index, rest = {}, position - 1
          for axis = #case.shape, 1, -1 do
            index[axis], rest = rest % case.shape[axis] + 1, rest // case.shape[axis]
          end
          positions[#positions + 1], indices[#indices + 1] = position, index
        end
      end
      assert.same({ #positions, #case.shape }, mask:nonzero():shape())
      h.close(indices, mask:nonzero())
      h.close(positions, mask:flatnonzero())
      local numbers = gb.range(1, mask:numel()):reshape(case.shape)
      h.close({ positions, positions }, { numbers[mask], numbers:to("float32")[mask] })
      h.close(gb.tensor(positions, h.I64) % 256, (numbers % 256):to("uint8")[mask])
    end)
  end
end)

h.each_device("counts", function()
  it("of few classes and of many #kernels", function()
    for _, case in ipairs { { 0, 3 }, { 5000, 1 }, { 70000, 37 }, { 3000, 9000 } } do
      local labels = gb.randint(1, case[2], case[1])
      local expected = gb.zeros(case[2]):totable()
      for _, label in ipairs(labels:totable()) do
        expected[label] = expected[label] + 1
      end
      h.close(expected, labels:bincount(case[2]))
    end
    h.fails("in 1..9, got 10", gb.bincount, gb.cat { gb.randint(1, 9, 70000), gb.tensor({ 10 }, h.I64) }, 9)
  end)

  it("give the distinct values of many labels, and a sort those of a wide range", function()
    for dtype, low in pairs { uint8 = 0, int32 = -(1 << 31), int64 = math.mininteger } do
      local labels = gb.tensor({ low + 255, low, low + 7 }, { dtype = dtype })[gb.randint(1, 3, 33000)]
      assert.same({ dtype, { low, low + 7, low + 255 } }, { labels:unique():dtype(), labels:unique():totable() })
    end
    local ends = { math.mininteger, math.maxinteger }
    assert.same(ends, gb.tensor(ends, h.I64)[gb.randint(1, 2, 33000)]:unique():totable())
  end)

  it("of values on and beside the edges of any bins #kernels", function()
    for _, dtype in ipairs { "float32", "float64" } do
      for _, edges in ipairs {
        gb.linspace(-0.7, 0.9, 12, { dtype = dtype }),
        gb.linspace(-0.7, 0.9, 12, h.F64),
        gb.tensor({ -INF, -1, 0, 0, 0.01, 0.02, 2, 2 }, { dtype = dtype }),
        gb.tensor({ 1, 1 }, { dtype = dtype }),
      } do
        local x = gb.cat({ edges, edges * (1 + 2 ^ -23), gb.randn(1500), gb.tensor(SPECIAL) }):to(dtype)
        local bounds, expected = edges:totable(), gb.zeros(#edges - 1):totable()
        for _, value in ipairs(x:totable()) do
          for bin = 1, #expected do
            local is_below = value < bounds[bin + 1] or bin == #expected and value == bounds[bin + 1]
            expected[bin] = expected[bin] + (value >= bounds[bin] and is_below and 1 or 0)
          end
        end
        h.close(expected, x:histogram(edges))
      end
    end
    h.close(gb.full(9000, 8), (gb.range(0, 71999) + 0.5):histogram(9000, { range = { 0, 72000 } }))
  end)
end)

h.each_device("sums in order", function()
  it("run along a last axis of any length #kernels", function()
    local long = { { 2, 4096 }, { 3, 4097 }, { 2, 8193 }, { 1, 40000 } }
    for _, shape in ipairs { { 300, 8 }, { 300, 9 }, { 70, 33 }, { 5, 1000 }, table.unpack(long) } do
      local x = gb.randint(-9, 9, shape)
      local expected = x:totable()
      for _, row in ipairs(expected) do
        for i = 2, #row do
          row[i] = row[i - 1] + row[i]
        end
      end
      h.close(expected, x:to("float32"):cumsum(2))
      h.close(expected, x:cumsum(2, { exclusive = true }) + x)
    end
  end)

  it("carry on through millions of elements", function()
    local counting = gb.range(1, 2200000)
    assert.is_true(counting:cumsum():equal(counting * (counting + 1) // 2))
    assert.is_true(gb.ones(#counting):cumsum():equal(counting))
  end)

  it("give a row the same bits wherever it lies", function()
    for _, n in ipairs { 100, 9000 } do
      local row = gb.randn(n, { dtype = "float64" })
      assert.is_true(row:tile({ 7, 1 }):cumsum(2):equal(row:cumsum():expand(7, n)))
    end
  end)

  it("leave a target as it was if any of many indices is bad, and keep a zero's sign #kernels", function()
    for _, size in ipairs { 10, 3000 } do
      local target, indices = gb.full(size, -0.0), gb.ones(5000, h.I64)
      indices[4321] = size + 1
      h.fails("got " .. size + 1, function()
        target:index_add_(indices, 1):sum()
      end)
      indices[4321] = -1
      h.close({ 1 / 4999, -INF, 1 }, (1 / target:index_add_(indices, 1))[gb.tensor({ 1, 2, size }, h.I64)], 1e-7)
    end
  end)

  it("add single values to places that are rare, common or all one #kernels", function()
    local few = { { 31, 4 }, { 33, 2 }, { 256, 3000 }, { 257, 3000 } } -- values, and places
    for _, case in ipairs { { 1000, 1 }, { 1000, 2048 }, { 1000, 2049 }, { 70000, 900 }, table.unpack(few) } do
      local indices, source = gb.randint(1, case[2], case[1]), gb.randint(-9, 9, { 2, case[1] }):to "float32"
      local expected, places = gb.ones(2, case[2]):totable(), indices:totable()
      for r, row in ipairs(source:totable()) do
        for i, value in ipairs(row) do
          expected[r][places[i]] = expected[r][places[i]] + value
        end
      end
      h.close(expected, gb.ones(2, case[2]):index_add_(indices, source, 2))
      h.close(expected[1], gb.ones(case[2]):index_add_(indices, source[1]))
    end
  end)
end)
