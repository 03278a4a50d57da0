local gb = require "gibbous"
local h = require "spec.support.helpers"

-- On this machine alone: shared memory for data, and the loopback interface for the launcher.
local MPIRUN = "timeout 200 mpirun --allow-run-as-root --oversubscribe --bind-to none --host localhost:3"
  .. " --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none"
  .. " --mca oob_tcp_if_include 127.0.0.0/8 --mca mpi_yield_when_idle 1"

local function job(ranks, device, arguments)
  return h.shell(
    ("%s -n %d %s --device %s %s"):format(MPIRUN, ranks, h.quote(h.build .. "/bin/gibbous"), device, arguments)
  )
end

h.each_device("without mpirun, a job #process", function(device)
  it("is one rank", function()
    assert.same({ 1, 1 }, { gb.distributed.rank(), gb.distributed.size() })
    assert.equal(
      "rank 1 of 1 is right on " .. device .. "\n",
      (h.gibbous("--device " .. device .. " spec/support/job.lua"))
    )
  end)

  it("refuses bad arguments", function()
    h.fails("root must be in 1..1, got 2", gb.distributed.broadcast_, gb.ones(1), 2)
    h.fails('operation must be "sum"', gb.distributed.all_reduce_, gb.ones(1), "median")
    h.fails("distributed must be true or false", gb.cov, gb.ones(2, 2), { distributed = 1 })
    local map = gb.som.new { rows = 1, cols = 1, dim = 1 }
    h.fails('belongs to mode = "batch"', map.train, map, gb.ones(1, 1), { mode = "online", distributed = true })
  end)
end)

describe("under another launcher, a process #process", function()
  local function run(environment, code)
    return h.shell(("%s %s/bin/gibbous --device cpu -e %s"):format(environment, h.quote(h.build), h.quote(code)))
  end

  for launcher, variable in pairs {
    ["MPICH's mpiexec"] = "PMI_SIZE",
    MVAPICH = "MV2_COMM_WORLD_SIZE",
    ["srun without PMIx"] = "SLURM_STEP_NUM_TASKS",
  } do
    it("refuses every distributed call, and makes others, under " .. launcher, function()
      local output, status = run(
        variable .. "=2",
        [[local d, x = gb.distributed, gb.ones(3, 2)
          for _, call in ipairs { d.rank, d.size, d.barrier } do print(pcall(call)) end
          for _, call in ipairs { d.shard, d.all_reduce_, d.broadcast_, d.all_gather } do print(pcall(call, x)) end
          print(pcall(gb.kmeans, x, 1, { distributed = true }))
          print(gb.kmeans(x, 1).inertia)]]
      )
      local _, refusals = output:gsub("false[^\n]*one of 2 %(" .. variable .. "%)[^\n]*srun %-%-mpi=pmix\n", "")
      assert.same({ 0, 8, "0.0" }, { status, refusals, output:match "(%S+)\n$" }, output)
    end)
  end

  it("is one rank if it is alone, as a Slurm batch script is", function()
    for _, environment in ipairs { "PMI_SIZE=1", "SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=4 PMI_SIZE=1" } do
      assert.equal("1\n", (run(environment, "print(gb.distributed.size())")))
    end
  end)
end)

local has_mpi = h.read(h.build .. "/lib/libgibbous-mpi.so") and select(2, h.shell "command -v mpirun") == 0

if h.with(has_mpi, "Open MPI", "jobs under mpirun #process") then
  h.each_device("under mpirun, a job #process", function(device)
    for ranks = 1, 3 do
      it(("of %d ranks matches one process"):format(ranks), function()
        local output, status = job(ranks, device:match "%a+", "spec/support/job.lua")
        assert.equal(0, status, output)
        for rank = 1, ranks do
          local own = device == "cpu" and device or "cuda:" .. (rank - 1) % gb.device_count()
          assert.truthy(
            output:find(("rank %d of %d is right on %s\n"):format(rank, ranks, own), 1, true),
            output
          )
        end
      end)
    end
  end)

  describe("under mpirun, a job #process", function()
    it("keeps distributed calls to the thread that made the first", function()
      local code = [[
        gb.distributed.barrier()
        local other, call = require("states").open(), "require('gibbous').distributed.barrier()"
        other:run(call)
        other:start(call)
        print(pcall(other.finish, other))]]
      local output, status = job(2, "cpu", "-e " .. h.quote(code))
      assert.same({ 0, 2 }, { status, (select(2, output:gsub("only the thread that made the first", ""))) }, output)
    end)

    for name, case in pairs {
      ["an error on one rank"] = {
        "if d.rank() == 2 then error 'out of cheese' end d.barrier()",
        "out of cheese.*rank 2 of 3 failed",
      },
      ["an error while the others compute"] = {
        "if d.rank() == 3 then error 'out of cheese' end while true do end",
        "out of cheese",
      },
      ["an error before a rank has joined"] = {
        "if os.getenv 'OMPI_COMM_WORLD_RANK' == '1' then error 'out of cheese' end d.barrier()",
        "out of cheese",
      },
      ["a rank that leaves early"] = {
        "if d.rank() == 2 then return end d.barrier()",
        "is at a barrier, but rank 2 has finished",
      },
    } do
      it("ends with the message of " .. name, function()
        local output, status = job(3, "cpu", "-e " .. h.quote("local d = gb.distributed " .. case[1]))
        assert.equal(1, status, output)
        assert.truthy(output:find(case[2]), output)
      end)
    end
  end)
end
