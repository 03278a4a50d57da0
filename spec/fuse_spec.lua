local gb = require "gibbous"
local h = require "spec.support.helpers"

local KEEP = { keepdims = true }

local function oja(w, sample, rate)
  local y = (w * sample):sum(2, KEEP)
  w:add_(rate * y * (sample - y * w))
end

h.each_device("gb.fuse", function(device)
  it("makes one kernel of a map, a map then a reduction, and a row rule #kernels", function()
    local x, y, rows = gb.randn(64, 784), gb.randn(784), gb.randint(1, 64, 10)
    local rules = {
      function()
        return 2 * x + 3 * (x + y):exp()
      end,
      function()
        return (x - y):square():sum(1):sqrt(), x:max(1)
      end,
      function()
        return (x * y):sum()
      end,
      function()
        oja(x, y, 1e-4)
      end,
      function()
        local z = x - x:mean(2):unsqueeze(2)
        return (z / z:std(2, KEEP)):softmax()
      end,
      function()
        return gb.where(gb.rand(10, 784):lt(0.5), x[rows], gb.randn(10, 784))
      end,
    }
    for i, rule in ipairs(rules) do
      assert.equal(1, h.counted(gb.fuse(rule)), "rule " .. i)
    end
  end)

  it("never compiles again for new numbers, or sizes of the same class", function()
    local step = gb.fuse(oja)
    local w, sample, other_w, other_sample = gb.randn(64, 784), gb.randn(784), gb.randn(100, 900), gb.randn(900)
    step(w, sample, 1e-3)
    assert.same({ 1, 0 }, { h.counted(step, w, sample, 2) })
    assert.same({ 1, 0 }, { h.counted(step, other_w, other_sample, -0.5) })
  end)

  it("explains its latest call", function()
    local f = gb.fuse(function(x)
      return x:tanh():matmul(x):sum(2)
    end)
    assert.truthy(f:explain():find "call the function first")
    f(gb.ones(40, 40))
    assert.truthy(f:explain():find "^3 kernels.*1: map, 1 x 1600.*tanh.*2: matmul.*3: .*40 x 40")
    assert.equal(device ~= "cpu", f:explain():find "GB_INLINE" ~= nil)
  end)

  it("runs the function on every call, with its state, branches and results", function()
    local w, velocity, best, log = gb.zeros(3), nil, nil, {}
    local step = gb.fuse(function(t, ...)
      velocity = velocity or gb.zeros_like(w)
      w = w + velocity:add_(1)
      if t == 3 then
        best = w:clone()
      elseif t % 100 == 0 then
        log[#log + 1] = (w * 2):sum()
        return nil, w[{ { 1, 2 } }], ...
      end
    end)
    for t = 1, 199 do
      step(t)
    end
    local none, view, extra = step(200, "extra")
    assert.same({ nil, "extra", { 30300, 120600 } }, { none, extra, log })
    h.close({ 6, 6, 6, 20100, 20100 }, { best, view })
  end)

  it("keeps the order of overlapping writes and reads", function()
    local a, v = gb.tensor { { 1, 2 }, { 5, 9 } }, gb.tensor { 1, 2, 3, 4 }
    local before = gb.fuse(function()
      local doubled = a * 2
      a:add_(a:t())
      v[{ { 2, 4 } }] = v[{ { 1, 3 } }]
      local swapped = a[1]:clone()
      a[1] = a[2]
      a[2] = swapped
      return doubled
    end)()
    h.close({ 2, 4, 10, 18, 7, 18, 2, 7, 1, 1, 2, 3 }, { before, a, v })
  end)

  it("stores the temporaries that escape, and no others #large", function()
    local x, kept = gb.ones(1 << 20), {}
    local f = gb.fuse(function()
      local freed <close> = x + 1
      kept[1] = (freed * 3)[{ { 1, 2 } }]
      x:add_((freed * 5):sqrt():square())
    end)
    gb.empty_cache()
    gb.reset_peak()
    local before = gb.counters().bytes_in_use
    f()
    assert.equal(4 * #x, gb.counters().bytes_peak - before)
    h.close({ 6, 6, 11 }, { kept[1], x[-1] }, 1e-6)
  end)

  it("adds 5,000 tensors in bounded memory", function()
    gb.empty_cache()
    gb.reset_peak()
    local before = gb.counters().bytes_in_use
    h.close(
      { 5000, 5000 },
      gb.fuse(function()
        local sum = gb.zeros(10000)
        for _ = 1, 5000 do
          sum = sum + gb.ones(10000)
        end
        return sum
      end)()[{ { 1, 2 } }]
    )
    assert.is_true(gb.counters().bytes_peak - before < 2e7) -- all of them would be 4e8
  end)

  it("nests, and yields from coroutines", function()
    local x = gb.ones(4)
    local inner = gb.fuse(function(y)
      return y * 2
    end)
    assert.equal(
      1,
      h.counted(gb.fuse(function()
        return inner(inner(x + 1))
      end))
    )
    local function counter(step)
      return coroutine.wrap(function()
        return gb.fuse(function()
          x:add_(coroutine.yield(inner(x:add_(step))))
          return x * 1
        end)()
      end)
    end
    local first, second = counter(1), counter(10)
    h.close({ 4, 24 }, { first()[1], second()[1] })
    x:mul_(2)
    h.close({ 25, 27 }, { first(1)[1], second(2)[1] })
    assert.equal(
      2,
      h.counted(function()
        return x + 1 + 1
      end)
    )
  end)

  it("returns a real function, and leaves indexing other functions an error", function()
    local next_value = coroutine.wrap(gb.fuse(function(x)
      coroutine.yield(x + 1)
      return x + 2
    end))
    h.close({ 2, 3 }, { next_value(gb.ones(1)), next_value() })
    assert.error_matches(function()
      return next_value.explain
    end, "attempt to index a function value")
  end)

  it("keeps what was done before an error, and passes the error on", function()
    local x, made = gb.zeros(2), nil
    local f = gb.fuse(function(fail)
      made = x:add_(1) * 10
      fail()
    end)
    local token = {}
    assert.equal(
      token,
      select(
        2,
        pcall(f, function()
          error(token)
        end)
      )
    )
    h.fails("gb.add (+): shapes must broadcast", f, function()
      return x + gb.ones(3)
    end)
    h.close({ 2, 2, 20, 20 }, { x, made })
    h.fails("out of memory", f, function()
      made = x[{ { 1, 1 } }]:expand(gb.memory_info().total) + 1
    end)
    h.fails("computing it failed", gb.sum, made)
    h.fails("fn must be a function", gb.fuse, 3)
  end)
end)
