local h = require "spec.support.helpers"

-- The work after this never ends by itself, so the signal finds it running.
local PRESS = 'signaller = io.popen "sleep 0.3; kill -INT $PPID"; '

-- Feeds lines to the REPL, and returns what it printed without the prompts.
local function session(path, device, lines)
  h.write(path "input", "_PROMPT = ''\n" .. table.concat(lines, "\n") .. "\n")
  local output, status =
    h.shell(("timeout 60 %s/bin/gibbous --device %s -i <%s"):format(h.build, device, path "input"))
  assert.equal(0, status, output)
  return output
end

describe("Ctrl-C #process", function()
  local path = h.temporary_folder()

  for name, loop in pairs {
    ["a loop"] = "while true do end",
    ["a coroutine"] = "coroutine.wrap(function() coroutine.wrap(spin)() end)()",
    ["a loop around pcall"] = "while true do pcall(pcall, spin) xpcall(spin, type) end",
    ["a loop around resume"] = "while true do coroutine.resume(coroutine.create(spin)) end",
    ["a fused function"] = "gb.fuse(function() while true do x:add_(0) end end)()",
    ["the recording of a scan"] = "gb.scan(function() x:add_(1) spin() end, 3)",
    ["printing"] = "return setmetatable({}, { __tostring = spin })",
  } do
    it("stops " .. name .. " and keeps the workspace", function()
      local output = session(path, "cpu", {
        "x = gb.ones(3) function spin() while true do end end",
        PRESS .. loop,
        "print('sum', x:sum(), pcall(error, 'caught'))",
      })
      assert.truthy(output:find "interrupted!.*sum\t3.0\tfalse\tcaught\n", output)
    end)
  end

  it("stops a neighbour search, and leaves the model usable", function()
    local output = session(path, "cpu", {
      "X = gb.rand(2e5, 24) model = gb.knn.new { k = 1, metric = 'manhattan' }:fit(X)",
      PRESS .. "model:kneighbors(X)",
      "print('found', select(2, model:kneighbors(X[{ { 7, 7 } }])):item())",
    })
    assert.truthy(output:find "interrupted!.*found\t7\n", output)
  end)

  it("lets __close handlers finish", function()
    local output = session(path, "cpu", {
      "guard = setmetatable({}, { __close = function() for i = 1, 1000 do pcall(type, i) closed = i end end })",
      PRESS .. "do local _ <close> = guard while true do end end",
      "print('closed', closed)",
    })
    assert.truthy(output:find "closed\t1000\n", output)
  end)

  it("can be caught by a script, as in lua", function()
    local code = PRESS .. "print(pcall(coroutine.wrap(function() while true do end end))) print 'after'"
    local output, status = h.gibbous("-e " .. h.quote(code))
    assert.equal(0, status)
    assert.truthy(output:find "^false\t.*interrupted!\nafter\n$", output)
  end)

  it("leaves coroutines as they are in lua", function()
    h.write(
      path "a.lua",
      [[local guard = setmetatable({}, { __close = function(_, e) print("closed", e) error("again", 0) end })
      local f = coroutine.wrap(function(...) local _ <close> = guard print(coroutine.yield(...)) error "x" end)
      print(f(1, nil, false))
      print(pcall(function() f(nil, 2) end))
      print(pcall(function() f() end))
      print(pcall(function() coroutine.resume(1) end))
      print(pcall(function() coroutine.wrap() end))
      print(coroutine.resume(coroutine.running()))
      print(select(2, pcall(coroutine.wrap(error), { 7 }))[1])]]
    )
    assert.same({ h.shell("lua5.4 " .. path "a.lua") }, { h.gibbous(path "a.lua") })
  end)
end)

h.each_device("Ctrl-C #process", function(device)
  local path = h.temporary_folder()

  for name, work in pairs { ["one kernel"] = "w:add_(draw)", ["several kernels"] = "w:add_(draw:cumsum())" } do
    it("stops a scan of " .. name .. " between steps", function()
      local output = session(path, device, {
        ("function step() local draw = gb.randint(0, 9, 8) n:add_(1) %s end"):format(work),
        "function reset() gb.manual_seed(3) w = gb.zeros(8, { dtype = 'int64' }) n = w:clone() end",
        "reset() gb.scan(step, 1000) reset()",
        PRESS .. "gb.scan(step, 1e15)",
        "steps, stopped, next_draw = n[1], w, gb.rand(1)",
        "reset() gb.scan(step, steps)",
        "print('same', steps, w:equal(stopped), gb.rand(1):equal(next_draw))",
      })
      assert.truthy(output:find "interrupted! (%d+) of 1000000000000000 steps.*same\t%1\ttrue\ttrue\n", output)
    end)
  end

  it("counts the steps that Adam took in a stopped scan", function()
    local output = session(path, device, {
      "n, w, state = gb.zeros(1, { dtype = 'int64' }), gb.ones(4), {}",
      "function step() n:add_(1) gb.optim.adam_step(w, w, state) end gb.scan(step, 1000)",
      PRESS .. "gb.scan(step, 1e15)",
      "print('same', state.steps == n[1] and n[1] > 1000)",
    })
    assert.truthy(output:find "interrupted!.*same\ttrue\n", output)
  end)

  for mode, length in pairs { batch = "epochs", online = "steps" } do
    it("stops " .. mode .. " training at a place that it can resume from", function()
      local output = session(path, device, {
        "X = gb.rand(500, 4)",
        "function new() return gb.som.new { rows = 2, cols = 3, dim = 4, seed = 1 } end",
        ("function train(map, n) map:train(X, { mode = %q, %s = n, sigma = 1, rate = %s }) end"):format(
          mode,
          length,
          mode == "online" and "0.1" or "nil"
        ),
        "train(new(), 2) map, again = new(), new()",
        PRESS .. "train(map, 1e12)",
        "train(again, map.position.done)",
        "print('same', map.weights:equal(again.weights))",
      })
      assert.truthy(output:find "interrupted!.*same\ttrue\n", output)
    end)
  end

  it("stops gb.kmeans", function()
    local output = session(path, device, {
      "X = gb.rand(1000000, 16) total = X:sum() gb.kmeans(X[{ { 1, 50 } }], 3)",
      PRESS .. "gb.kmeans(X, 500000)",
      "print('same', X:sum() == total)",
    })
    assert.truthy(output:find "interrupted!.*same\ttrue\n", output)
  end)
end)
