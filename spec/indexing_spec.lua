local gb = require "gibbous"
local h = require "spec.support.helpers"

local function counting(...)
  return gb.empty(...):sequence_(1)
end

local function get(x, key)
  return x[key]
end

local function set(x, key, value)
  x[key] = value
end

local function indices(list)
  return gb.tensor(list, h.I64)
end

h.each_device("indexing", function()
  it("gives a view, or a number if no axis is left", function()
    local x = counting(3, 4)
    assert.same({ 7, 12, 1 }, { x[{ 2, 3 }], x[-1][-1], x[{ 1e0, 1 }] })
    h.close({ 5, 6, 7, 8, 2, 6, 10, 4, 2, 12, 10 }, { x[2], x[{ {}, 2 }], x[{ { 1, 3, 2 }, { -1, 1, -2 } }] })
    x[{ {}, 2 }]:fill_(0)
    x[1], x[{ 3, 3 }], x[{ 2, { 3 } }] = 9, -1, gb.tensor { 70, 80 }
    h.close({ 9, 9, 9, 9, 5, 0, 70, 80, 9, 0, -1, 12 }, x)
  end)

  it("clamps ranges as string.sub does", function()
    local x, text = gb.range(1, 5), "\1\2\3\4\5"
    for _, first in ipairs { math.mininteger, -7, -5, -2, 1, 3, 5, 6, math.maxinteger } do
      for _, last in ipairs { math.mininteger, -6, -5, -1, 1, 4, 9, math.maxinteger } do
        assert.same({ text:sub(first, last):byte(1, -1) }, x[{ { first, last } }]:totable())
      end
    end
    h.close(
      { 1, 3, 5, 5, 4, 3, 2, 1, 2 },
      { x[{ { 1, 9, 2 } }], x[{ { 9, -9, -1 } }], x[{ { 2, 5, math.maxinteger } }] }
    )
  end)

  it("selects with masks and index tensors, and copies", function()
    local x = counting(3, 4)
    h.close({ 10, 11, 12 }, x[x:gt(9)])
    assert.same({ { 9, 10, 11, 12 } }, x[gb.tensor { false, false, true }]:totable())
    assert.same({ { 4, 1 }, { 8, 5 }, { 12, 9 } }, x[{ {}, indices { -1, 1 } }]:totable())
    assert.same({ 2, 12 }, x[{ indices { 1, 3 }, indices { 2, -1 } }]:totable())
    assert.same(
      { { 1, 2 }, { 9, 10 } },
      x[{ indices { { 1 }, { 3 } }, gb.tensor { true, true, false, false } }]:totable()
    )
    assert.same({ 6 }, x[{ 2, gb.tensor { 2 } }]:totable())
    assert.same({ { 1, 2, 4 }, { 0 } }, { x[indices { { 1, 2 } }]:shape(), x[x:lt(0)]:shape() })
    x[indices { 1 }]:fill_(0)
    assert.equal(1, x[{ 1, 1 }])
  end)

  it("places the selected axes as NumPy does", function()
    local x, i = counting(2, 3, 4), indices { 1, 2, 1, 2, 1 }
    assert.same(
      { { 2, 5 }, { 5, 3 }, { 5, 3 }, { 5, 4 } },
      { x[{ {}, i, i }]:shape(), x[{ i, {}, i }]:shape(), x[{ 1, {}, i }]:shape(), x[{ 1, i }]:shape() }
    )
    h.close({ 14, 18, 22 }, x[{ i, {}, i }][2])
  end)

  it("assigns through masks and index tensors #kernels", function()
    local x = counting(3, 3)
    x[x:gt(7)] = 0
    x[gb.tensor { true, false, false }] = -1
    x[x:eq(0)] = gb.tensor { 80, 90 }
    h.close({ -1, -1, -1, 4, 5, 6, 7, 80, 90 }, x)
    x[{ {}, indices { 3, 1, 3 } }] = gb.tensor { 10, 20, 30 }
    x:t()[{ indices { 2, 2 }, indices { 1, -1 } }] = 0
    h.close({ 20, 0, 30, 20, 5, 30, 20, 0, 30 }, x)
    local v = gb.range(1, 4)
    v[v:flip()] = v
    h.close({ 4, 3, 2, 1 }, v)
  end)

  it("refuses bad keys, and loses nothing", function()
    local x = counting(2, 3)
    h.fails(
      "gb.index (x[key]): an index on axis 2 must be in 1..3, or negative to count from the end, got 4",
      get,
      x,
      { 1, 4 }
    )
    h.fails("got 0", get, x, 0)
    h.fails("whole number, got 1.5", get, x, 1.5)
    h.fails("too many indices", get, x, { 1, 1, 1 })
    h.fails("counts from 1", get, x, { { 0, 1 } })
    h.fails("step must not be 0", get, x, { { 1, 2, 0 } })
    h.fails("x:eq(v)", get, x, x == 0)
    h.fails("mask must have the shape of the axes it selects from, 2, got 3", get, x, gb.ones(3):gt(0))
    h.fails("index must be in 1..2, got 3", get, x, indices { 3 })
    h.fails("index must be in 1..3, got -4", get, x, { indices { 1 }, indices { -4 } })
    h.fails("0 or a fraction", get, x, gb.tensor { 1.5 })
    h.fails("index must be in 1..2, got 7", set, x, indices { 1, 7 }, 0)
    h.fails("index must be in 1..3, got 7", set, x, { indices { 1, 1 }, indices { 1, 7 } }, 0)
    h.fails("must broadcast", set, x, 1, gb.ones(2))
    h.fails("wrap it in gb.tensor", set, x, 1, { 1, 2, 3 })
    h.close({ 1, 2, 3, 4, 5, 6 }, x)
  end)

  it("explains that Lua cannot compare tensors", function()
    local x, y = gb.ones(1), gb.ones(1)
    h.fails("x:lt(y)", function()
      return x < 1
    end)
    h.fails("x:eq(y)", function()
      return x == y
    end)
    assert.is_false(x == 1 or x == io.stdout)
  end)
end)

h.each_device("selecting", function()
  it("by index, along any axis", function()
    local x = counting(2, 3)
    h.close({ 3, 1, 6, 4 }, x:index_select({ 3, 1 }, 2))
    h.close({ 4, 5, 6 }, x:index_select(indices { 2 }))
    h.close(
      { 3, 1, 5, 5, 4, 2 },
      { x:gather(indices { { 3, 1 }, { 2, 2 } }, 2), x:gather(indices { { 2, 1 } }, 1) }
    )
    h.close({ 1, 2, 0, 0, 0, 0 }, gb.where(x:lt(3), x, 0))
    h.fails("mask must be a bool tensor", gb.where, x, 1, 0)
    h.fails("indices must fit", gb.gather, x, indices { { 1 }, { 1 }, { 1 } }, 2)
  end)

  it("what is not zero", function()
    local x = gb.tensor { { 0, 3 }, { h.NAN, 0 } }
    assert.same({ { { 1, 2 }, { 2, 1 } }, { 2, 3 } }, { x:nonzero():totable(), x:flatnonzero():totable() })
    assert.same({ { 0, 1 }, { 0, 1 } }, { gb.zeros(3):nonzero():shape(), gb.zeros(0):nonzero():shape() })
  end)

  it("adds by index, however the indices repeat #kernels", function()
    for _, case in ipairs { { 1, 4, 1 }, { 50, 40, 3 }, { 3000, 7, 5 }, { 700, 1, 130 }, { 6000, 5000, 1 } } do
      local count, size, width = table.unpack(case)
      local rows, expected =
        h.matrix(count, width, function()
          return math.random(-9, 9)
        end), h.matrix(size, width, function()
          return 1
        end)
      local targets = h.list(count, function(i)
        local target = math.random(2) == 1 and 1 or math.random(size)
        for j = 1, width do
          expected[target][j] = expected[target][j] + rows[i][j]
        end
        return target
      end)
      for _, dtype in ipairs { "float32", "float64", "int32", "int64" } do
        local source = gb.tensor(rows, { dtype = dtype })
        h.close(expected, gb.ones(size, width, { dtype = dtype }):index_add_(targets, source))
        h.close(expected, gb.ones(width, size, { dtype = dtype }):index_add_(targets, source:t(), 2):t())
      end
    end
  end)

  it("keeps running sums #kernels", function()
    for _, shape in ipairs { { 1, 1 }, { 3, 33 }, { 2, 40000 }, { 1100, 3 }, { 5, 200 } } do
      local rows = h.matrix(shape[1], shape[2], h.dyadic)
      local sums = {}
      for i, row in ipairs(rows) do
        sums[i] = {}
        for j, value in ipairs(row) do
          sums[i][j] = (sums[i][j - 1] or 0) + value
        end
      end
      local x = gb.tensor(rows, h.F64)
      h.close(sums, x:cumsum(2))
      h.close(sums, x:t():cumsum(1):t())
      h.close(sums, x:cumsum(-1, { exclusive = true }) + x)
      h.close(sums, x:to("float32"):cumsum(2), 6e-8, 0) -- one rounding
    end
    h.close({ 200, 400, 600, 800 }, gb.full({ 2, 2 }, 200, { dtype = "uint8" }):cumsum())
    h.close({ 1, 1, 1, 1, 3, 3, 3 }, { counting(2, 3):diff(), counting(2, 3):diff(1) })
  end)
end)
