-- A second scan of a step uses the first one's CUDA graph, and must still compute what a plain loop does.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local SIZE = 20000

h.each_device("a second scan of a step", function(device)
  local captures_one = device ~= "cpu" and os.getenv "GIBBOUS_POOL" ~= "0" and 1 or 0

  -- The sort is a routine with scratch memory, and is long enough to keep the step a graph. All the values are whole.
  local function new_step(w, gain)
    return function(x)
      local noise = gb.randint(0, 9, SIZE) + gb.poisson(x:abs())
      w:copy_((w + gain * x + noise):sort() % 101)
      return w[{ { 1, 4 } }] + x[{ { 1, 4 } }]
    end
  end

  local function rows(count)
    return gb.randint(-5, 5, { count, SIZE }):to "float32"
  end

  -- Checks a scan against the loop, and returns how many graphs it captured and how many kernels it compiled.
  local function scan_and_check(w, X, gain, seed)
    local expected_w, expected = w:clone(), {}
    local loop_step = new_step(expected_w, gain)
    gb.manual_seed(seed)
    gb.rand(seed) -- a draw from which the generator has moved on
    for t = 1, #X do
      expected[t] = loop_step(X[t])
    end
    local next_draw = gb.rand(1)

    gb.manual_seed(seed)
    gb.rand(seed)
    local before = gb.counters()
    local results = gb.scan(new_step(w, gain), X)
    local after = gb.counters()
    assert.is_true(gb.rand(1):equal(next_draw))
    assert.is_true(results:equal(gb.stack(expected)))
    assert.is_true(w:equal(expected_w))
    return after.graphs_captured - before.graphs_captured, after.kernels_compiled - before.kernels_compiled, results
  end

  before_each(gb.empty_cache)

  it("captures nothing for other rows, results, lengths, seeds and numbers", function()
    local w, kept = gb.zeros(SIZE), {}
    assert.equal(captures_one, (scan_and_check(w, rows(60), 2, 1)))
    for i, length in ipairs { 60, 83, 20, 2, 61 } do
      local X = rows(length)
      local captured, compiled, results = scan_and_check(w, X, 2 + i, 1 + i)
      assert.same({ 0, 0 }, { captured, compiled })
      kept[i] = { X, results, gb.zeros(SIZE), gb.zeros(SIZE, h.F64) } -- these take blocks that the pool had free
    end
    for _, tensors in ipairs(kept) do
      assert.is_false(tensors[3]:any() or tensors[4]:any())
    end
  end)

  it("goes on with the generator, while the first is still running", function()
    local function run(lengths)
      gb.manual_seed(4)
      local step, X, first = new_step(gb.zeros(SIZE), 3), rows(180), 1
      local results = {}
      for i, length in ipairs(lengths) do
        results[i] = gb.scan(step, X[{ { first, first + length - 1 } }])
        first = first + length
      end
      return gb.cat(results)
    end
    assert.is_true(run({ 180 }):equal(run { 60, 50, 3, 67 }))
  end)

  it("captures again when a routine works on another tensor", function()
    local first, second = gb.ones(SIZE), gb.ones(SIZE)
    local function sort_in_turn(w)
      local before = gb.counters().graphs_captured
      gb.scan(function()
        w:copy_(w:argsort() + w)
      end, 150)
      return gb.counters().graphs_captured - before
    end
    assert.same({ captures_one, captures_one, 0 }, { sort_in_turn(first), sort_in_turn(second), sort_in_turn(first) })
    h.close(1 + 300 * gb.range(1, SIZE), first)
    h.close(1 + 150 * gb.range(1, SIZE), second)
  end)

  it("captures again after gb.empty_cache", function()
    local w = gb.zeros(SIZE)
    scan_and_check(w, rows(60), 2, 1)
    gb.empty_cache()
    assert.equal(0, gb.memory_info().cached)
    assert.equal(captures_one, (scan_and_check(w, rows(60), 2, 1)))
  end)

  it("repeats products to the bit, however the steps are split between scans", function()
    local function run(lengths)
      gb.manual_seed(5)
      local w, x = gb.randn(300, 200) / 17, gb.randn(64, 300)
      for _, length in ipairs(lengths) do
        gb.scan(function()
          local y = x:matmul(w):tanh()
          w:add_(1e-4 * (x - y:matmul(w:t())):t():matmul(y))
        end, length)
      end
      return w
    end
    assert.is_true(run({ 1, 2, 90, 107 }):equal(run { 200 }))
  end)
end)
