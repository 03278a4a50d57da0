local gb = require "gibbous"
local h = require "spec.support.helpers"

local DATA = "--data " .. h.quote(h.fashion)

-- Each script ends by printing a measure as "before -> after". `after` must pass the bound, and `before` must not.
local SCRIPTS = {
  { "oja", "--neurons 8 --dim 50 --steps 2000 --epochs 4", least = 0.99 },
  { "sanger", "--components 3 --dim 20 --steps 3000 --epochs 5", least = 0.98 },
  { "bcm", "--neurons 8 --patterns 4 --dim 40 --steps 5000 --epochs 6 --rate 0.002", least = 0.9 },
  { "stdp", "--neurons 4 --seconds 40", least = 0.5 },
  { "force", "--neurons 200 --gain 1.3 --period 300 --periods 15", most = 0.2 },
  { "sparse_coding", DATA .. " --side 8 --filters 32 --batches 15 --rounds 20", most = 0.75 },
  { "rbm", DATA .. " --images 3000 --hidden 64 --batch 32 --epochs 3", most = 0.06 },
  { "rprop", DATA .. " --images 2000 --hidden 32 --epochs 30", least = 0.75 },
  { "neural_gas", "--units 30 --steps 5000", most = 0.085 },
  { "online_som", "--rows 10 --cols 10 --steps 400", most = 0.08 },
}

h.each_device("the script #process", function(device)
  local path = h.temporary_folder()

  local function run(name, arguments)
    local output, status = h.gibbous(("--device %s scripts/%s.lua %s"):format(device, name, arguments))
    assert.equal(0, status, output)
    return output
  end

  for _, script in ipairs(SCRIPTS) do
    it(script[1] .. " learns, and has help", function()
      local output = run(script[1], script[2])
      local before, after = output:match "^[%w ']+: (%S+) %-> (%S+)\n$"
      local function passes(measure)
        return tonumber(measure) >= (script.least or 0) and tonumber(measure) <= (script.most or 1)
      end
      assert.is_true(passes(after) and not passes(before), output)
      assert.truthy(run(script[1], "--help"):find "%-%-seed")
    end)
  end

  it("sparse_coding finds the orientation of a picture's lines, and draws its filters", function()
    gb.manual_seed(1)
    local lines = gb.rand(200, 1):expand(200, 60)
    local options = "--side 6 --filters 3 --batches 20 --rounds 10 --sparsity 0.2 --rate 0.002 --out %s --plot %s"
    for across, picture in ipairs { lines, lines:t():expand(3, 60, 200) } do -- grey, and in colour
      gb.save(path "lines.png", picture)
      run("sparse_coding", path "lines.png" .. " " .. options:format(path "filters.npy", path "filters.svg"))
      local filters = gb.load(path "filters.npy")
      assert.same({ 3, 6, 6 }, filters:shape())
      assert.is_true(filters:diff(1 + across):norm2() > 10 * filters:diff(4 - across):norm2())
      assert.truthy(h.read(path "filters.svg"):find "<svg")
    end
  end)

  it("online_som follows its schedule exactly", function()
    gb.save(path "one.npy", gb.full({ 1, 1 }, 3))
    run(
      "online_som",
      ("%s --rows 1 --cols 4 --steps 2 --radius 3 --sigma 1.5 --rate 0.5 --out %s"):format(
        path "one.npy",
        path "w.npy"
      )
    )
    local w = gb.som.new({ rows = 1, cols = 4, dim = 1, seed = ~1 }).weights:flatten():totable()
    for t = 0, 5 do
      local best, decay = 1, math.exp(-t / 6)
      for unit = 2, 4 do
        best = w[unit] > w[best] and unit or best
      end
      for unit = 1, 4 do
        local strength = math.abs(unit - best) <= 3 - t // 2
            and math.exp(-(unit - best) ^ 2 / (2 * (1.5 * decay) ^ 2))
          or 0
        w[unit] = w[unit] + 0.5 * decay * strength * (3 - w[unit])
      end
    end
    h.close(w, gb.load(path "w.npy"), 1e-6)
  end)
end)

describe("gb.progress #process", function()
  local code = h.quote "local bar = gb.progress(4) for _ = 1, 4 do bar:update() end print 'done'"

  it("draws on a terminal, and is silent elsewhere", function()
    assert.equal("done\n", (h.gibbous("-e " .. code)))
    local shown =
      h.shell("script -qec " .. h.quote(h.build .. "/bin/gibbous -e " .. code) .. " /dev/null </dev/null")
    assert.truthy(shown:find "^\r%[ +%]   0%%.*\r%[#+%] 100%% in [%d.]+ s.*\ndone")
  end)
end)
