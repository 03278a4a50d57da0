local gb = require "gibbous"
local h = require "spec.support.helpers"

describe("devices", function()
  it("are listed with the CPU first", function()
    assert.equal("cpu", gb.devices()[1])
    assert.equal(#gb.devices() - 1, gb.device_count())
  end)

  it("that cannot be used are errors that say why", function()
    h.fails('device must be "cpu", "cuda" or "cuda:N", got "gpu"', gb.set_device, "gpu")
    h.fails('gb.zeros: cannot use device "cuda:99": ', gb.zeros, 1, { device = "cuda:99" })
    h.fails("cannot use device", gb.init, 99)
    h.fails("must be a device", gb.to, gb.ones(1), "half")
  end)
end)

h.each_device("the runtime", function(device)
  it("reports the device, its memory and its work", function()
    gb.init(device)
    assert.same({ device, device }, { gb.device(), gb.current_device() })
    local memory, before = gb.memory_info(), gb.counters()
    assert.is_true(memory.free > 0 and memory.free <= memory.total and math.type(memory.total) == "integer")
    local x
    assert.is_true(gb.time(function(n)
      x = gb.ones(n) + 1
    end, 1000) > 0)
    assert.equal(before.kernels_launched + 2, gb.counters().kernels_launched)
    assert.is_true(gb.counters().bytes_peak >= 4 * #x)
    assert.truthy(gb.info():find(device .. " [^\n]*%(default%)"))
  end)

  it("starts again after a shutdown", function()
    local x = gb.eye(3):matmul(gb.eye(3))
    gb.shutdown()
    if device ~= "cpu" then
      h.fails("freed by gb.shutdown", gb.sum, x)
    end
    assert.equal(3, gb.eye(3):matmul(gb.eye(3)):sort():sum())
  end)
end)

if h.gpu then
  describe("tensors on different devices", function()
    it("never mix silently", function()
      local here, there = gb.ones(2, 2, { device = "cpu" }), gb.ones(2, 2, { device = h.gpu })
      for _, f in ipairs { gb.add, gb.add_, gb.matmul, gb.pearson, gb.equal, gb.dist, gb.gather, gb.knn.search } do
        h.fails(":to(", f, here, there, f == gb.knn.search and 1 or nil)
      end
      h.fails(":to(", gb.cat, { here, there })
      h.fails(":to(", function()
        here[1] = there[1]
      end)
    end)

    it("move with to and copy_", function()
      local x = gb.range(1, 6, { device = "cpu" }):reshape(2, 3):t()
      local moved = x:to("cuda", "float64")
      assert.same(
        { h.gpu, "float64", x:totable() },
        { moved:device(), moved:dtype(), moved:t():to("cpu"):t():totable() }
      )
      h.close(x, gb.zeros(3, 2, { device = "cpu" }):copy_(moved))
    end)
  end)

  describe("the kernel cache #process", function()
    local path = h.temporary_folder()

    local function compiled()
      local code = "assert(gb.ones(3):sum() == 3) io.write(gb.counters().kernels_compiled)"
      return (h.shell(("GIBBOUS_CACHE=%s %s/bin/gibbous -e %s"):format(path "a/b", h.build, h.quote(code))))
    end

    it("saves compiling again, and survives damage", function()
      assert.same({ "2", "0" }, { compiled(), compiled() })
      h.shell("truncate -s -100 " .. path "a/b/*")
      assert.same({ "2", "0" }, { compiled(), compiled() })
    end)
  end)
end
