-- Several Lua states in one process. `make race-check` runs this under ThreadSanitizer.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local states = require "states"

local ROUNDS = 6

h.each_device("two Lua states", function(device)
  local path = h.temporary_folder()

  local function begin(seed)
    return ("tenant = require 'spec.support.tenant'; tenant.begin(%q, %d, %q); "):format(device, seed, path "")
  end

  local function rounds(count)
    return ("return tenant.rounds(%d)"):format(count)
  end

  local function alone(seed)
    local state <close> = states.open()
    return state:run(begin(seed) .. rounds(ROUNDS))
  end

  -- This comes first, so that the threads also race to open the libraries and to compile the kernels.
  it("on two threads give what each gives alone", function()
    local first <close>, second = states.open(), states.open()
    first:start(begin(1) .. rounds(ROUNDS))
    second:start(begin(2) .. rounds(ROUNDS))
    local together = { first:finish(), second:finish() }
    second:close()
    assert.same({ alone(1), alone(2) }, together)
    assert.not_equal(together[1], together[2])
  end)

  it("take turns on one thread, each inside a fused call of this state's", function()
    local both, results, total = { states.open(), states.open() }, { "", "" }, gb.zeros(1)
    local take_turn = gb.fuse(function(seed, code)
      total:add_(seed)
      results[seed] = results[seed] .. both[seed]:run(code)
    end)
    for round = 1, ROUNDS do
      for seed = 1, 2 do
        take_turn(seed, (round == 1 and begin(seed) or "") .. rounds(1))
      end
    end
    both[1]:close()
    both[2]:close()
    assert.same({ alone(1), alone(2) }, results)
    assert.equal(3 * ROUNDS, total:item())
  end)

  it("go on while others shut down and close, and may move between threads", function()
    local lasting <close>, mine = states.open(), gb.range(1, 4)
    local result = lasting:run(begin(1) .. rounds(1))
    for _ = 2, ROUNDS do
      local passing = states.open()
      passing:run(begin(2) .. rounds(1))
      lasting:start(rounds(1))
      passing:run "local gb = require 'gibbous'; gb.shutdown(); kept = gb.eye(9):matmul(gb.eye(9))"
      passing:close()
      result = result .. lasting:finish()
    end
    assert.equal(alone(1), result)
    assert.equal(10, mine:sum())
  end)

  it("have their own limits, counters and default device", function()
    local other <close>, before = states.open(), gb.counters()
    other:run "local gb = require 'gibbous'; gb.set_device 'cpu'; gb.set_memory_limit(1 << 20); x = gb.ones(9)"
    assert.equal(before.kernels_launched, gb.counters().kernels_launched)
    assert.same({ device, 1 << 20 }, { gb.device(), #gb.ones(1 << 20, { device = "cpu" }) })
  end)
end)
