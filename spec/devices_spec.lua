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

if h.with_gpu "tensors on different devices, and faults on the GPU" then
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

  describe("an upload", function()
    it("has read the host's memory by the time it returns, even behind queued work", function()
      local busy = gb.ones(2048, 2048, { device = h.gpu })
      for _, count in ipairs { 1, 1000, 1 << 18, (1 << 18) + 1, 1 << 22 } do
        local source, copies = gb.empty(count, { device = "cpu" }), {}
        for i = 1, 11 do
          busy:matmul(busy):free()
          copies[i] = source:fill_(i):to(h.gpu)
        end
        source:fill_(0)
        for i, copy in ipairs(copies) do
          assert.is_true(copy:eq(i):all())
        end
      end
    end)
  end)

  describe("a fault on the GPU", function()
    it("from a bad index, a kernel that does not compile or too large a tensor leaves it usable", function()
      gb.set_device(h.gpu)
      local x = gb.range(1, 3)
      h.fails("index must be in 1..3, got 9", gb.index_select, x, gb.tensor({ 9 }, h.I64))
      h.fails(
        "does not compile",
        gb.kernel,
        { name = "k", source = "__global__ void k() { oops; }", args = {} }
      )
      h.fails("free tensors", gb.ones, gb.memory_info().total)
      assert.equal(14, x:dot(x))
    end)

    it("in the user's kernel says that the device is lost, and the process ends cleanly #process", function()
      local output, status = h.gibbous("--device " .. h.gpu .. " -e " .. h.quote [[
        local x = gb.eye(2):matmul(gb.eye(2))
        local source = "__global__ void k(float *x) { x[1LL << 40] = 1; }"
        gb.kernel { name = "k", source = source, args = { "float32*" } }({ grid = 1, block = 1 }, x)
        for _, f in ipairs { gb.sum, gb.totable, function() return x:matmul(x) end, gb.exp } do
          print(select(2, pcall(f, x)))
        end
        x:free()
        collectgarbage()
        print(gb.ones(3, { device = "cpu" }):sum())]])
      assert.same(
        { 0, 4, "3.0" },
        { status, select(2, output:gsub("lost to this process", "")), output:match "(%S+)\n$" },
        output
      )
    end)
  end)
end

if h.with_toolkit "a driver that is too old #process" then
  describe("a driver that is too old #process", function()
    local path = h.temporary_folder()

    it("is named, with what to do, and is never passed over in silence", function()
      h.write(path "driver.c", "int cuDriverGetVersion(int *version) { return *version = 11000, 0; }")
      assert.same(
        { "", 0 },
        { h.shell(("cc -shared -fPIC %s -o %s"):format(path "driver.c", path "libcuda.so.1")) }
      )
      local function run(arguments)
        return h.shell(
          ("GIBBOUS_DEVICE= LD_LIBRARY_PATH=%s:$LD_LIBRARY_PATH %s/bin/gibbous %s"):format(
            path "",
            h.build,
            arguments
          )
        )
      end
      local output, status = run "--device cuda -e 'gb.ones(1)'"
      assert.same({ 1, "update it" }, { status, output:match "driver is too old.*(update it)" }, output)
      assert.matches(
        "^gibbous: running on the CPU: the NVIDIA driver is too old.*\n2.0\n$",
        (run "-e 'print(gb.ones(2):sum())'")
      )
    end)
  end)
end
