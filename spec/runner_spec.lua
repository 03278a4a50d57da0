-- tools/run-specs, on small spec files of this one's making.
local h = require "spec.support.helpers"

describe("the spec runner #process", function()
  local path = h.temporary_folder()
  local PASSES = 'it("adds", function() assert.equal(2, 1 + 1) end)\n'
  local SKIPS = 'require("spec.support.helpers").with(false, "a telescope", "sees the moon")\n'

  -- The runner writes into its build folder, so it gets one of its own.
  local function run(text, environment)
    h.shell(("ln -sfn $(realpath %s/bin) %s"):format(h.quote(h.build), path "bin"))
    return h.shell(
      ("env -u EXPECTED_SKIPS -u BUSTED_FLAGS -u HOST_FLAGS -u WRAPPER %s GIBBOUS_BUILD=%s tools/run-specs %s"):format(
        environment or "",
        path "",
        h.write(path "small_spec.lua", text)
      )
    )
  end

  local function outcome(...)
    local output, status = run(...)
    return { output:match "([^\n]*)\n$", status }
  end

  it("counts a skip apart from the passes, and says what it needs", function()
    local output, status = run(PASSES .. SKIPS)
    assert.equal(0, status, output)
    assert.matches("Skipped 1 for want of a telescope, in: %S*small\n.*\n1 passed, 0 failed, 1 skipped\n$", output)
    assert.matches("^a telescope\t.*\tsees the moon\n$", h.read(path "skipped.tsv"))
  end)

  it("fails a skip that is not expected", function()
    assert.same({ "0 passed, 0 failed, 1 skipped", 0 }, outcome(SKIPS, "EXPECTED_SKIPS='a GPU|a telescope'"))
    assert.same({ "1 passed, 1 failed, 0 skipped", 1 }, outcome(PASSES .. SKIPS, "EXPECTED_SKIPS='a GPU'"))
    assert.same({ "1 passed, 1 failed, 0 skipped", 1 }, outcome(PASSES .. "pending 'later'", "EXPECTED_SKIPS="))
  end)

  it("fails a file that has no specs, or that exits before its last", function()
    assert.same({ "0 passed, 1 failed, 0 skipped", 1 }, outcome "if false then it('never') end")
    assert.same({ "1 passed, 1 failed, 0 skipped", 1 }, outcome(PASSES .. "it('exits', function() os.exit(0) end)"))
  end)
end)
