local gb = require "gibbous"
local h = require "spec.support.helpers"

local KEEP = { keepdims = true }

-- `make` returns a step and its state. The two loops must leave the same state, and return the same values.
local function compare(make, tolerance, every, ...)
  local inputs = { ... }
  gb.manual_seed(5)
  local step, expected_state = make()
  local expected = {}
  for t = 1, #inputs[1] do
    local result = step(table.unpack(h.list(#inputs, function(i)
      return inputs[i]:slice(t)
    end)))
    expected[#expected + 1] = t % every == 0 and result:totable() or nil
  end
  local next_draw = gb.rand(1)

  gb.manual_seed(5)
  local scanned, state = make()
  inputs[#inputs + 1] = { every = every }
  h.close(expected, gb.scan(scanned, table.unpack(inputs)), tolerance)
  h.close({ expected_state, next_draw }, { state, gb.rand(1) }, tolerance)
end

h.each_device("gb.scan", function(device)
  it("passes rows, with those of vectors as tensors of no axes, and stacks the results", function()
    local total = gb.zeros(2)
    local sums, weights = gb.scan(function(row, weight)
      assert.same({ { 2 }, {} }, { row:shape(), weight:shape() })
      return total:add_(row * weight), weight
    end, gb.tensor { { 1, 2 }, { 3, 4 }, { 5, 6 } }, gb.tensor { 1, 10, 100 })
    assert.same(
      { { { 1, 2 }, { 31, 42 }, { 531, 642 } }, { 1, 10, 100 } },
      { sums:totable(), weights:totable() }
    )
  end)

  it("runs a number of steps, and keeps every so many", function()
    local count = gb.zeros {}
    local function step()
      return count:add_(1)
    end
    h.close({ 100, 200, 250 }, { gb.scan(step, 250, { every = 100 }), count })
    assert.same({ { 0 }, { 0 } }, { gb.scan(step, 0):shape(), gb.scan(step, 3, { every = 4 }):shape() })
    assert.equal(253, count:item())
    assert.equal(0, select("#", gb.scan(function() end, 3)))
  end)

  for _, size in ipairs { { 5, 3 }, { 64, 784 }, { 3, 5000 }, { 2, 9000 } } do
    it(("equals the plain loop for a row rule on %d x %d #kernels"):format(size[1], size[2]), function()
      compare(function()
        local w, threshold = gb.randn(size) * 0.01, gb.zeros(size[1], 1)
        return function(x, rate)
          local y = (w * x):sum(2, KEEP)
          threshold:lerp_(y:square(), 0.1)
          w:add_(rate * y * (x - threshold * w) + 1e-4 * gb.randn(size))
          w:div_(w:norm2(2, KEEP))
          return y
        end, { w, threshold }
      end, 1e-6, 7, gb.randn(30, size[2]), gb.linspace(0.01, 0.001, 30))
    end)
  end

  it("equals the plain loop for a map with fresh draws #kernels", function()
    compare(function()
      local v = gb.zeros(1001)
      return function(input)
        return v:copy_(gb.where(v:gt(1), 0, v + input * gb.rand(1001)))
      end,
        v
    end, 0, 1, gb.rand(40))
  end)

  it("equals the plain loop for a step of many kernels and routines #kernels", function()
    compare(function()
      local w, counts = gb.randn(300, 6), gb.zeros(300)
      return function(x, label)
        local scores = w:matmul(x:sign())
        local winner = scores:argmax(1)
        w[winner] = w[winner] * 0.5 + gb.poisson(x:abs())
        counts:index_add_(scores:argsort()[{ { 1, 3 } }], label)
        w:sub_(w:mean(1) * gb.tensor { 0.5 }:add_(gb.exp(0)))
        return counts:cumsum()[{ { -1, -1 } }]
      end, { w, counts }
    end, 1e-6, 3, gb.randn(70, 6), gb.rand(70))
  end)

  it("equals the plain loop for matrix products of its rows", function()
    compare(function()
      local w = gb.randn(96, 64) * 0.1
      return function(x)
        local hidden = x:matmul(w):tanh()
        local first, second = x:t():matmul(hidden), hidden:t():matmul(hidden)
        hidden:mul_(hidden:flip(2))
        w:add_(1e-3 * (first - w:matmul(second)))
        return hidden:sum(1)
      end,
        w
    end, 1e-4, 10, gb.randn(80, 32, 96)) -- a product's rounding may depend on its operands' addresses
  end)

  it("equals the plain loop for a step longer than the tape", function()
    compare(function()
      local v = gb.zeros(3)
      return function(x)
        for i = 1, 150 do
          v:add_(x * i)
        end
        return v
      end,
        v
    end, 0, 1, gb.rand(6, 3))
  end)

  it("may write to its rows, call fused functions, and run inside one", function()
    local rows, double = gb.ones(3, 2), gb.fuse(gb.mul_)
    gb.fuse(function()
      gb.scan(function(row, t)
        double(row, t):index_add_({ 1 }, 100)
      end, rows:add_(1), gb.range(1, 3))
    end)()
    h.close({ 102, 2, 104, 4, 106, 6 }, rows)
  end)

  it("is one launch on the GPU where rows are independent, and compiles nothing for a new length", function()
    local w = gb.randn(8, 100)
    local function oja(x)
      local y = (w * x):sum(2, KEEP)
      w:add_(1e-3 * y * (x - y * w))
    end
    local few, many = gb.randn(5, 100), gb.randn(50, 100)
    gb.scan(oja, few)
    assert.same({ device == "cpu" and 50 or 1, 0 }, { h.counted(gb.scan, oja, many) })
  end)

  it("refuses what a replay would get wrong, names the fix, and changes nothing", function()
    local w, count, state, list, random = gb.ones(3), 0, { inner = { t = 0 } }, {}, math.random
    local kept = setmetatable({}, { __mode = "k" }) -- which is not watched
    local function advance()
      state.inner.t = state.inner.t + 1
    end
    local steps = {
      {
        "keepdims = true",
        function()
          return w:sum()
        end,
      },
      {
        "x[{ {i, i} }]",
        function(x)
          w:add_(x[1])
        end,
      },
      {
        "shape that depends on data",
        function()
          return w[w:gt(0)]
        end,
      },
      {
        "assigns to the upvalue w",
        function(x)
          w = w + x
        end,
      },
      {
        "assigns to the upvalue count",
        function()
          count = count + 1
        end,
      },
      { "field t of state.inner", gb.fuse(function()
        advance()
      end) },
      {
        "field 1 of list",
        function(x)
          table.insert(list, x * 2)
        end,
      },
      {
        "the global scan_spec_counter",
        function()
          _G.scan_spec_counter = 1
        end,
      },
      {
        "before the scan and update it in place",
        function(x)
          kept.made = x * 2
        end,
      },
      {
        "before the scan and update it in place",
        function(x)
          kept.row = x
        end,
      },
      {
        "use gb.rand",
        function()
          w:add_(random())
        end,
      },
      {
        "seed before the scan",
        function()
          gb.manual_seed(1)
        end,
      },
      {
        "must be a tensor, since a Lua value",
        function()
          return 1
        end,
      },
    }
    local original, rows = w, gb.ones(4, 3)
    for _, case in ipairs(steps) do
      local generator = gb.rng_state()
      h.fails(case[1], gb.scan, function(x)
        original:add_(gb.rand(3))
        return case[2](x)
      end, rows)
      assert.same(generator, gb.rng_state())
      w, _G.scan_spec_counter, kept.made = original, nil, nil
    end
    h.close({ 1, 1, 1 }, original)
    h.fails("computing it failed", gb.sum, list[1])
    h.fails("has been freed", gb.sum, kept.row)
    h.fails("got 4 in input 1 and 3 in input 2", gb.scan, print, rows, w)
    h.fails("every must be at least 1", gb.scan, print, 3, { every = 0 })
    h.fails("index must be in 1..3, got 9", gb.scan, function(i)
      return w[i]
    end, gb.tensor({ 1, 9 }, h.I64))
  end)
end)
