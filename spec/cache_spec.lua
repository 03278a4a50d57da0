-- The kernel cache. gb.kernel compiles without a GPU, so these need only the toolkit.
local h = require "spec.support.helpers"

if h.with_toolkit "the kernel cache #process" then
  describe("the kernel cache #process", function()
    local path, count, folder = h.temporary_folder(), 0, nil
    before_each(function()
      count = count + 1
      folder = path(count .. "/cache")
    end)

    local function command(first, last, environment)
      local code = ([[
        for i = %d, %d do
          gb.kernel { name = "k", source = "__global__ void k(int *x) { *x = " .. i .. "; }", args = { "int32*" } }
        end
        io.write(gb.counters().kernels_compiled)]]):format(first, last)
      return ("GIBBOUS_CACHE=%s %s %s/bin/gibbous -e %s"):format(
        folder,
        environment or "",
        h.build,
        h.quote(code)
      )
    end

    -- How many of those kernels a new process has to compile.
    local function compiled(...)
      return tonumber((h.shell(command(...))))
    end

    local function in_folder(script)
      return (h.shell("cd " .. folder .. " && " .. script):gsub("\n$", ""))
    end

    it("saves compiling again, and is private to its user", function()
      assert.same({ 1, 0 }, { compiled(1, 1), compiled(1, 1) })
      assert.equal("700\n600", in_folder "stat -c %a . *")
      in_folder "chmod g+w *"
      assert.same({ 1, 0 }, { compiled(1, 1), compiled(1, 1) })
      in_folder "chmod o+w ."
      assert.same({ 1, 1 }, { compiled(1, 1), compiled(1, 1) })
    end)

    for damage, script in pairs {
      ["a truncated entry"] = "truncate -s -100 *",
      ["an empty entry"] = "truncate -s 0 *",
      ["a changed byte"] = "sed -i s/ELF/ELK/ *",
      ["an entry from another toolkit"] = "sed -i 's/libnvrtc.so.[0-9]/libnvrtc.so.0/' *",
    } do
      it("replaces " .. damage, function()
        assert.equal(1, compiled(1, 1))
        assert.equal("", in_folder(script))
        assert.same({ 1, 0 }, { compiled(1, 1), compiled(1, 1) })
      end)
    end

    it("is shared by processes that fill it at once", function()
      assert.matches("^[0-3]+$", (h.shell(("%s & "):format(command(1, 3)):rep(4) .. "wait")))
      assert.same({ 0, "3" }, { compiled(1, 3), in_folder "ls | wc -l" })
    end)

    it("is only read where it cannot be written", function()
      assert.equal(1, compiled(1, 1))
      in_folder "chmod 500 ."
      local unprivileged = h.shell "id -u" == "0\n" and "setpriv --bounding-set -dac_override" or ""
      assert.same({ 1, 1 }, { compiled(1, 2, unprivileged), compiled(1, 2, unprivileged) })
      in_folder "chmod 700 ."
      folder = h.write(path "file", "") .. "/cache"
      assert.equal(1, compiled(1, 1))
    end)

    it("stays within its limit by dropping what was used longest ago, and nothing else", function()
      assert.equal(3, compiled(1, 3))
      local bytes = tonumber(in_folder "cat * | wc -c") * 1.15
      in_folder "touch -d yesterday * notes.txt"
      local limit = "GIBBOUS_CACHE_MIB=" .. bytes / 2 ^ 20
      assert.same({ 0, 2 }, { compiled(1, 1, limit), compiled(4, 5, limit) })
      assert.is_true(tonumber(in_folder "cat notes.txt *.kernel | wc -c") <= bytes)
      assert.same({ 0, 0, 2 }, { compiled(1, 1), compiled(4, 5), compiled(2, 3) })
    end)
  end)
end
