-- A scan equals its loop, or says why not.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function here(offset)
  return ("stale_spec.lua:%d"):format(debug.getinfo(2, "l").currentline + offset)
end

local function module(source)
  return assert(load(source, "=a_module"))()
end

h.each_device("a scan refuses", function()
  it("a write to a copy that is never read, and names select", function()
    local ring, steps = gb.zeros(3, 2), gb.range(1, 3)
    h.fails(here(1) .. ": x[i] copies when i is a tensor; x:select(i)", gb.scan, function(t)
      ring[t]:add_(1)
    end, steps)
    h.fails("x:select(i)", gb.scan, function(t)
      ring[t][1] = 1
    end, steps)
    h.close(
      { 1, 1, 1, 1, 1, 1 },
      gb.scan(function(t)
        return ring[t]:add_(1)
      end, steps)
    )
  end)

  it("a counter wherever it is kept, and names the line", function()
    local v = gb.zeros {}
    local function adding(next_value)
      return function()
        v:add_(next_value())
      end
    end
    local hidden = module "local n = 0\nreturn { next = function()\nn = n + 1\nreturn n end }"
    h.fails("the upvalue n, in a_module:3", gb.scan, adding(hidden.next), 5)

    package.loaded.stale_counter = { n = 0 }
    local required = adding(function()
      local counter = require "stale_counter"
      counter.n = counter.n + 1
      return counter.n
    end)
    h.fails("field n of stale_counter, in spec/" .. here(-3), gb.scan, required, 5)
    package.loaded.stale_counter = nil

    local class = module "return { next = function(self) self.n = self.n + 1 end }"
    local object = setmetatable({ n = 0 }, { __index = class })
    h.fails("field n of", gb.scan, function()
      object:next()
    end, 5)

    local long = h.list(2000, math.abs)
    h.fails("field 2000 of long", gb.scan, function()
      long[2000] = long[2000] + 1
    end, 5)

    local state = {}
    h.fails("field n of state", gb.scan, function()
      gb.optim.adam_step(v, v, state)
      state.n = (state.n or 0) + 1
    end, 5)
    assert.equal(0, v:item())
  end)

  it("a counter in a table's key, or beside a list too long to watch, and an entry added to that list", function()
    local set = { [{ n = 0 }] = true }
    h.fails("field n of a key of set", gb.scan, function()
      local member = next(set)
      member.n = member.n + 1
    end, 2)

    local long, state = h.list(260000, math.abs), { inner = { n = 0 } }
    h.fails("field n of state.inner", gb.scan, function()
      local increment = long[1]
      state.inner.n = state.inner.n + increment
    end, 2)
    h.fails("field 260001 of long", gb.scan, function()
      long[#long + 1] = 0
    end, 2)
  end)

  it("a counter in the same table as a long list of tables", function()
    local model = { rows = h.matrix(20000, 1, math.max), training = { state = { n = 0 } } }
    h.fails("field n of model.training.state", gb.scan, function()
      model.training.state.n = model.training.state.n + model.rows[1][1]
    end, 2)
  end)

  it("to read the generator's state", function()
    h.fails("cannot read the generator", gb.scan, gb.rng_state, 2)
  end)

  it("coroutines, iterators and files from before the step", function()
    local v, file = gb.zeros {}, assert(io.tmpfile())
    file:write("1\n2\n3\n"):seek "set"
    local function count()
      for i = 1, math.huge do
        coroutine.yield(i)
      end
    end
    local thread = coroutine.create(count)
    local function resume()
      return select(2, coroutine.resume(thread))
    end
    for _, source in ipairs { coroutine.wrap(count), resume, ("1 2 3"):gmatch "%d", file:lines "n" } do
      h.fails("advances a coroutine or an iterator at spec/stale_spec.lua:", gb.scan, function()
        v:add_(tonumber(source()))
      end, 2)
    end
    local next_row = gb.ones(3, 1):rows()
    h.fails("assigns to the upvalue i", gb.scan, function()
      v:add_((next_row()))
    end, 2)
    h.fails("cannot call file:read", gb.scan, function()
      v:add_(file:read "n")
    end, 2)
    file:close()
  end)
end)

h.each_device("a scan equals its loop", function(device)
  it("when the step changes only what it has made itself", function()
    local v = gb.zeros {}
    local function bump(t)
      t.n = t.n + 1
    end
    gb.scan(function()
      local own, count = { n = 0 }, 0
      local function step()
        count = count + 1
      end
      for _ in ("a b"):gmatch "%a" do
        bump(own)
        step()
      end
      v:add_(own.n + count + coroutine.wrap(function()
        coroutine.yield(10)
      end)())
    end, 3)
    assert.equal(42, v:item())
  end)

  local function in_both(make_step, inputs)
    local outcomes = {}
    for _, scanned in ipairs { false, true } do
      local w, state = gb.ones(3), {}
      local step = make_step(w, state)
      local ok = pcall(function()
        if scanned then
          gb.scan(step, inputs)
        end
        for t = 1, scanned and 0 or #inputs do
          step(inputs:slice(t))
        end
        gb.synchronize()
      end)
      outcomes[scanned] = { w:totable(), state.steps or 0, ok and 1 or 0 }
    end
    h.close(outcomes[false], outcomes[true], 1e-5)
    return outcomes[true]
  end

  for _, name in ipairs { "momentum_step", "rprop_step", "adam_step" } do
    it("when " .. name .. " is given a fresh state, or one that lasts for an inner loop", function()
      in_both(function(w)
        return function(x)
          gb.optim[name](w, w * x, {})
        end
      end, gb.randn(6, 3))
      in_both(function(w)
        return function(rows)
          local state = {}
          gb.scan(function(x)
            gb.optim[name](w, w * x, state)
          end, rows)
        end
      end, gb.randn(3, 4, 3))
    end)
  end

  it("when Adam steps twice, or in a branch", function()
    local outcome = in_both(function(w, state)
      return function(x)
        gb.optim.adam_step(w, w, state, { rate = 0.1 })
        gb.cond(x:gt(0), function()
          gb.optim.adam_step(w, w * x, state, { rate = 0.1 })
        end)
      end
    end, gb.tensor { 1, -1, 2, -1 })
    assert.equal(6, outcome[2])
  end)

  it("after a bad index, with Adam", function()
    local gradients = gb.randn(4, 3)
    local outcome = in_both(function(w, state)
      return function(i)
        w:mul_(0.9)
        gb.optim.adam_step(w, gradients[i], state, { rate = 0.1 })
      end
    end, gb.tensor({ 1, 2, 9, 3 }, h.I64))
    assert.same({ device == "cpu" and 2 or 4, 0 }, { outcome[2], outcome[3] }) -- a GPU reports it at the next wait
  end)

  it("when Adam's state is copied field by field, and resumed", function()
    local function train(w, state)
      gb.scan(function()
        gb.optim.adam_step(w, w, state, { rate = 0.1 })
      end, 5)
    end
    local whole, resumed, state, first = gb.ones(2), gb.ones(2), {}, {}
    train(whole, state)
    train(whole, state)
    train(resumed, first)
    local restored = { scan = 1 } -- an earlier release kept this too
    for name, value in pairs(first) do
      restored[name] = gb.tensor(value)
    end
    train(resumed, restored)
    assert.same({ whole:totable(), 10 }, { resumed:totable(), restored.steps })
  end)

  it("when finalisers scan, or change a tensor, meanwhile", function()
    local v, other = gb.zeros {}, gb.zeros {}
    local function litter()
      setmetatable({}, {
        __gc = function()
          other:add_(1)
          gb.scan(function()
            other:add_(other * 0 + 10)
          end, 2)
        end,
      })
    end
    collectgarbage "stop"
    litter()
    gb.scan(function()
      v:add_(1)
      collectgarbage()
      litter()
      for _ = 1, 1e5 do
        local _ = {}
      end
      v:add_(1)
    end, 5)
    assert.is_false(collectgarbage "isrunning")
    collectgarbage "restart"
    collectgarbage()
    assert.same({ 10, 42 }, { v:item(), other:item() })
  end)

  it("and a fused call that runs out of memory keeps what came before", function()
    local w, after, early = gb.zeros(4), gb.zeros(4), nil
    local function step()
      w:add_(1)
      early = w * 2
      local vast = w:expand(1 << 40, 4) + 1
      after:add_(1)
      return vast
    end
    h.fails("out of memory", gb.fuse(step))
    h.close({ 4, 8, 0 }, { w:sum(), early:sum(), after:sum() })

    local large = gb.zeros(1 << 20)
    collectgarbage()
    gb.set_memory_limit(gb.memory_info().in_use + (1 << 20))
    local ok = pcall(gb.fuse(function()
      return large:add_(1) * 2
    end))
    gb.set_memory_limit(nil)
    assert.same({ false, 1 << 20 }, { ok, large:sum() })
  end)
end)

describe("a scan warns #process", function()
  local path = h.temporary_folder()

  local function output_of(source)
    h.write(path "rule.lua", 'local gb = require "gibbous"\nlocal v = gb.zeros {}\n' .. source)
    local output, status = h.gibbous("--device cpu " .. h.quote(path "rule.lua"))
    assert.equal(0, status, output)
    return output
  end

  it("once, of a tensor that is tested in Lua, with the line and gb.cond", function()
    local output = output_of [[
      for _ = 1, 2 do gb.scan(function(t)
        if t % 2 == 0 then v:add_(1) end
      end, gb.range(1, 4)) end]]
    assert.truthy(output:find "^[^\n]*rule.lua:4: warning: gb.scan: [^\n]*gb.cond[^\n]*\n$", output)
    output = output_of "gb.scan(function(t) if t:gt(100) then v:add_(1) end end, gb.range(1, 4))"
    assert.truthy(output:find "rule.lua:3: warning: .*gb.cond", output)
    output = output_of "gb.scan(function(t) if t == 1 then v:add_(1) end end, gb.range(1, 4))"
    assert.truthy(output:find "rule.lua:3: warning: .*the step's t.*gb.cond", output)
  end)

  it("of a cache that a module fills, and of a C function that it does not know", function()
    local output = output_of [[
      local cached = load("local cache = {} return function(k) cache[k] = cache[k] or #k return cache[k] end", "=m")()
      gb.scan(function() v:add_(cached "abc") end, 2)
      local lfs = require "lfs"
      gb.scan(function() v:add_(lfs.currentdir() and 2) end, 2)
      print(v:item())]]
    assert.truthy(output:find "m:1: warning: .*field abc of cache.*rule.lua:6: warning: .*C function.*10.0\n$", output)
  end)

  it("of nothing in ordinary steps", function()
    local output = output_of [[
      local w, state = gb.ones(3), {}
      gb.scan(function(x, _)
        local _, best = x:topk(1)
        local twice <close> = x * 2
        w:add_(twice)
        w:select(best):add_(math.sqrt(2))
        gb.while_loop(function() return v:lt(0) end, function() v:add_(1) end)
        gb.optim.adam_step(w, x, state)
        return x:sum(1)
      end, gb.randn(4, 3), gb.range(1, 4))]]
    assert.equal("", output)
  end)
end)
