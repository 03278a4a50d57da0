-- Memory and work are in proportion to what is asked for.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function peak_bytes(f, ...)
  collectgarbage()
  gb.reset_peak()
  local before = gb.counters().bytes_in_use
  f(...)
  gb.synchronize()
  return gb.counters().bytes_peak - before
end

-- With the collector stopped, nothing can depend on its having found a dead temporary.
local function without_collecting(f)
  return function(...)
    collectgarbage "stop"
    local ok, problem = pcall(f, ...)
    collectgarbage "restart"
    assert(ok, problem)
  end
end

h.each_device("memory", function()
  it("of xcorr is in proportion to its inputs", function()
    local x, y = gb.randn(60000), gb.randn(60000)
    assert.is_true(peak_bytes(gb.xcorr, x, y, 5000) < 32 << 20)
    assert.is_true(peak_bytes(without_collecting(gb.xcorr), x, y, 500) < 32 << 20)
    h.close({ 0, 0, 6, 11, 4, 0, 0 }, gb.xcorr(gb.tensor { 1, 2 }, gb.tensor { 3, 4 }, 3))
  end)

  it("of cdist is in proportion to its result", function()
    local X = gb.randn(300, 400)
    for _, metric in ipairs { "euclidean", "manhattan", "chebyshev" } do
      assert.is_true(peak_bytes(without_collecting(gb.cdist), X, X, { metric = metric }) < 32 << 20)
    end
  end)

  it("of a scatter does not grow with a strided target", function()
    local X, one = gb.zeros(1000000, 2), gb.tensor({ 7 }, h.I64)
    for _, scatter in ipairs {
      function()
        X[{ {}, 1 }]:index_add_(one, 1)
      end,
      function()
        X[{ one, 2 }] = 3
      end,
      function()
        X:t()[{ one - 6, one + 1 }] = 5
      end,
    } do
      assert.is_true(peak_bytes(scatter) < 1 << 18)
    end
    h.close({ 1, 3, 5, 0 }, X[{ { 7, 8 } }])
    assert.equal(9, X:sum())
  end)
end)

h.each_device("a scatter into a strided view", function()
  local VIEWS = {
    function(x)
      return x:permute(3, 1, 2)
    end,
    function(x)
      return x[{ { -1, 1, -1 }, { 1, -1, 2 }, { 2, -2 } }]
    end,
    function(x)
      return x[{ {}, 2 }]
    end,
    function(x)
      return x[{ 3, {}, 5 }]
    end,
  }

  it("changes what it would in a copy, and nothing else #kernels", function()
    for _, dtype in ipairs { "float32", "float64", "int64", "int32", "uint8" } do
      for _, view_of in ipairs(VIEWS) do
        local base = gb.randint(0, 9, { 4, 5, 140 }, { dtype = dtype })
        local expected, view = base:clone(), view_of(base)
        local copy = view:clone()
        for axis = 1, view:ndim() do
          local indices, shape = gb.randint(1, view:size(axis), 70), view:shape()
          shape[axis] = #indices
          local source = gb.randint(0, 3, shape, { dtype = dtype })
          view:index_add_(indices, source, axis)
          copy:index_add_(indices, source, axis)
        end
        local key = { gb.tensor({ -1, 2, 2 }, h.I64), view:ndim() > 1 and gb.tensor({ 1, -2, 3 }, h.I64) or nil }
        view[key], copy[key] = 7, 7
        view_of(expected):copy_(copy)
        assert.is_true(base:equal(expected))
      end
    end
  end)

  it("changes nothing for a bad index, or an expanded target", function()
    local X = gb.zeros(4, 2)
    h.fails("got 5", gb.index_add_, X[{ {}, 1 }], { 1, 5 }, 1)
    h.fails("expanded", gb.index_add_, X[1]:expand(3, 2), { 1 }, 1)
    local assign = gb.fuse(function(row, column)
      X[{ row, column }] = 1
    end)
    h.fails("got 3", assign, gb.tensor({ 2 }, h.I64), gb.tensor({ 3 }, h.I64))
    assert.equal(0, X:sum())
  end)

  it("works inside a scan", function()
    local X = gb.zeros(3, 2)
    gb.scan(function(row)
      X[{ {}, 2 }]:index_add_(row, gb.cdist(gb.ones(1, 1), gb.zeros(1, 1))[1])
    end, gb.tensor({ { 1 }, { 3 }, { 3 } }, h.I64))
    h.close({ 0, 1, 0, 0, 0, 2 }, X)
  end)
end)

describe("correlate.lua --with #process", function()
  local path = h.temporary_folder()

  it("computes one row of the matrix", function()
    local X = gb.randn(50, 20000, { device = "cpu" })
    X[{ {}, 15000 }] = X[{ {}, 3 }] * -2
    X[4][9] = h.NAN
    gb.save(path "wide.npy", X)
    local script = h.write(
      path "limited.lua",
      'require("gibbous").set_memory_limit(1 << 28) arg[0] = "scripts/correlate.lua" dofile(arg[0])'
    )
    for _, method in ipairs { "pearson", "spearman" } do
      local output, status = h.gibbous(("%s %s --with 3 --top 1 --method %s"):format(script, path "wide.npy", method))
      assert.equal(0, status, output)
      assert.matches("15000%s+%-1.0000", output)
      assert.matches("1 of 19999 pairs", output)
    end
  end)
end)
