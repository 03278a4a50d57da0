local gb = require "gibbous"
local h = require "spec.support.helpers"

local KEEP = { keepdims = true }

h.each_device("loops inside a step", function()
  it("nest, with rows of rows, and stack their results #kernels", function()
    local total = gb.zeros {}
    local sums = gb.scan(function(row)
      return gb.scan(function(x)
        return total:add_(x)
      end, row)
    end, gb.range(1, 6):reshape(2, 3))
    assert.same({ { 1, 3, 6 }, { 10, 15, 21 } }, sums:totable())
  end)

  it("record an inner step once", function()
    local v = gb.zeros(3)
    gb.scan(function()
      gb.scan(function()
        v:add_(1)
      end, 500)
    end, 4)
    h.close({ 2000, 2000, 2000 }, v)
    assert.truthy(gb.explain():find "^1 kernel in the latest scan's step")
  end)

  it("run in reverse, with results in the order of the rows", function()
    local total = gb.zeros {}
    local function step(x)
      return total:add_(x)
    end
    h.close({ 15, 14, 12, 9, 5 }, gb.scan(step, gb.range(1, 5), { reverse = true }))
    total:fill_(0)
    h.close({ 14, 9 }, gb.scan(step, gb.range(1, 5), { reverse = true, every = 2 }))
    assert.same({ 0 }, gb.scan(step, gb.zeros(0), { reverse = true }):shape())
  end)

  it("refuse a tensor that is used after its loop, and loops too deep", function()
    local hidden, v = setmetatable({}, { __mode = "k" }), gb.ones(2)
    h.fails("belongs to an inner loop or a branch that has ended", gb.scan, function()
      gb.scan(function()
        hidden.twice = v * 2
      end, 2)
      v:add_(hidden.twice)
    end, 2)
    hidden.twice = nil
    local function nest()
      gb.scan(nest, 1)
    end
    h.fails("at most 8 deep", nest)
    h.close({ 1, 1 }, v)
  end)

  it("leave out a loop whose failure the step catches", function()
    local v = gb.zeros {}
    gb.scan(function()
      pcall(gb.scan, function()
        v:add_(100)
        error "no"
      end, 2)
      v:add_(1)
    end, 3)
    assert.equal(3, v:item())
  end)
end)

h.each_device("gb.cond", function()
  local function collatz(n)
    return n:copy_(gb.cond((n % 2):eq(0), function()
      return n // 2
    end, function()
      return 3 * n + 1
    end))
  end

  it("takes one branch, in a scan and outside #kernels", function()
    local n = gb.tensor(6, h.I64)
    assert.same({ 3, 10 }, { collatz(n):item(), collatz(n):item() })
    h.close(
      { 5, 16, 8, 4, 2, 1 },
      gb.scan(function()
        return collatz(n)
      end, 6)
    )
  end)

  it("takes a boolean, needs no second function, and returns copies", function()
    local v = gb.zeros(1)
    local function add()
      return v:add_(1)
    end
    gb.cond(true, add):add_(100)
    gb.cond(false, add)
    gb.scan(function(x)
      gb.cond(x, add)
      gb.cond(true, add)
    end, gb.tensor { 0, 2, 0, -1 })
    assert.equal(7, v:item())
  end)

  it("refuses branches that differ, or that assign", function()
    local v, chosen = gb.ones(2), nil
    local function branching(yes, no)
      return function()
        gb.cond(v:sum(KEEP):gt(0), yes, no)
      end
    end
    local function returning(x)
      return function()
        return x
      end
    end
    h.fails("got float32 of shape 2 and float32 of shape 1", gb.scan, branching(returning(v), returning(gb.ones(1))), 2)
    h.fails("as many tensors as each other, got 1 and 0", gb.scan, branching(returning(v), returning()), 2)
    h.fails("what yes returns must be a tensor", gb.scan, branching(returning(1), returning(2)), 2)
    local assigning = branching(function()
      chosen = 1
    end)
    h.fails("the branch assigns to the upvalue chosen", gb.scan, assigning, 2)
    assert.equal(1, chosen)
    h.fails("test must be a tensor of one element", gb.cond, v, print)
    h.fails("test must be a tensor of one element", gb.cond, 1, print)
  end)
end)

h.each_device("gb.while_loop", function()
  local function halvings(start, options)
    local x = start:clone()
    return gb.while_loop(function()
      return x:gt(1)
    end, function()
      x:div_(2)
    end, options)
  end

  it("counts its rounds up to a limit, in a scan and outside #kernels", function()
    local starts = gb.tensor { 100, 1, 8, 1e9 }
    for _, case in ipairs { { nil, { 7, 0, 3, 30 } }, { 5, { 5, 0, 3, 5 } }, { 0, { 0, 0, 0, 0 } } } do
      local options = { limit = case[1] }
      assert.same(case[2], h.list(4, function(i)
        return halvings(starts:slice(i), options):item()
      end))
      assert.same(case[2], gb.scan(function(start)
        return halvings(start, options)
      end, starts):totable())
    end
  end)

  it("refuses a Lua boolean in a scan", function()
    h.fails("test must return a tensor", gb.scan, function()
      gb.while_loop(function()
        return true
      end, print)
    end, 1)
  end)
end)

h.each_device("gb.select and gb.narrow", function(device)
  it("are views at a number or a tensor", function()
    local x = gb.range(1, 6):reshape(2, 3)
    x:select(-1, 2):add_(10)
    x:narrow(gb.tensor { 2 }, 1):mul_(2)
    assert.same({ { 1, 2, 13 }, { 8, 10, 32 } }, x:totable())
    assert.same({ { 2, 13 }, { 10, 32 } }, x:narrow(-2, 2, 2):totable())
    h.fails("index must be in 1..2", gb.select, x, 3)
    h.fails("first must be in 1..2", gb.narrow, x, 3, 2, 2)
    h.fails("length must be", gb.narrow, x, 1, 4, 2)
    h.fails("a tensor that holds one", gb.select, x, gb.ones(2))
  end)

  it("follow a position on the device, through views of views #kernels", function()
    local counts, ring = gb.zeros(3, 2), gb.zeros(3, 5)
    local delayed = gb.scan(function(t, row, column)
      counts:select(row):select(column):add_(1)
      local slot = ring:select(t % 3 + 1)
      local old = slot:clone()
      slot[{ { 2, 3 } }] = t
      return old:narrow(t % 2 + 1, 2)
    end, gb.range(1, 5), gb.tensor { 1, 3, -1, 2, 1 }, gb.tensor { 2, 1, 1, -2, 2 })
    assert.same({ { 0, 2 }, { 1, 0 }, { 2, 0 } }, counts:totable())
    assert.same({ { 0, 0 }, { 0, 0 }, { 0, 0 }, { 0, 1 }, { 2, 2 } }, delayed:totable())
  end)

  it("report a bad position, and write nothing there #kernels", function()
    local x = gb.zeros(2, 3)
    h.fails("index must be in 1..2, got 7", gb.scan, function(i)
      x:select(i):add_(1)
    end, gb.tensor { 2, 7, 2 })
    assert.same({ 0, device == "cpu" and 3 or 6 }, x:sum(2):totable()) -- a GPU goes on, and reports it later
  end)
end)

h.each_device("a step", function()
  it("may solve, factorise and draw Poisson counts", function()
    local roots = gb.randn(4, 5, 5)
    local matrices, sides = roots:matmul(roots:transpose(2, 3)) + gb.eye(5), gb.randn(4, 5)
    local function step(a, b)
      return gb.linalg.solve(a, b), gb.linalg.eigh(a), gb.linalg.cholesky(a), gb.poisson(3, 5), gb.poisson(b:abs())
    end
    gb.manual_seed(2)
    local stacks = { gb.scan(step, matrices, sides) }
    gb.manual_seed(2)
    for t = 1, 4 do
      for i, expected in ipairs { step(matrices[t], sides[t]) } do
        h.close(expected, stacks[i][t], 1e-5, 1e-5)
      end
    end
    matrices[3] = 1
    h.fails("must not be singular; gb.linalg.lstsq takes one that is (in the step, at", gb.scan, step, matrices, sides)
    matrices[{ 1, 1, 1 }] = h.NAN
    h.fails("A must hold finite numbers", gb.scan, step, matrices, sides)
  end)

  it("may have thousands of kernels, whose temporaries share memory", function()
    local state, rotation = gb.rand(32768, 8), gb.eye(8):roll(1, 1)
    local expected = state:roll(-1001, 2)
    collectgarbage()
    gb.reset_peak()
    local before = gb.counters().bytes_in_use
    gb.scan(function()
      local x = state
      for _ = 1, 1001 do
        x = x:matmul(rotation)
      end
      state:copy_(x)
    end, 1)
    assert.is_true(gb.counters().bytes_peak - before <= 3 << 20)
    assert.is_true(gb.equal(expected, state))

    local v = gb.ones(3)
    gb.scan(function()
      for _ = 1, 5000 do
        v:copy_(v:sort())
      end
    end, 1)
    h.close({ 1, 1, 1 }, v)
  end)

  it("keeps a long chain of functors in one kernel", function()
    local v = gb.zeros(100)
    gb.scan(function()
      local x = v
      for _ = 1, 100 do
        x = x:cos()
      end
      v:copy_(x)
    end, 2)
    assert.truthy(gb.explain():find "^1 kernel")
    h.close(0.7390851, v[1], 1e-6)
  end)

  it("is what gb.explain describes, until a fused call is", function()
    local v = gb.ones(2)
    local fused = gb.fuse(gb.exp)
    gb.scan(function()
      v:add_(1)
    end, 2)
    assert.truthy(gb.explain():find "latest scan's step")
    fused(v)
    assert.equal(fused:explain(), gb.explain())
  end)
end)
