#include "base/priority.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/rtkit.h"

#define BUDGET_INTERVAL (100 * SV_MS)
#define BUDGET_DIVISOR 4
/* rtkit counts requests against the user, whose sound server needs some too. */
#define RTKIT_INTERVAL (60 * SV_SECOND)

#define NICENESS (-10)
#define SLICE_NS 500000

/* The first version of sched_setattr(2)'s argument, which older C libraries do not declare. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t niceness;
	uint32_t priority;
	uint64_t slice_ns, deadline_ns, period_ns;
};

/* The most that an ordinary thread may have. From Linux 6.12, a thread that asks for short slices
 * runs as soon as it wakes. That needs no privilege, and older kernels ignore it. */
static void prefer(void)
{
	id_t self = (id_t)gettid();

	if (getpriority(PRIO_PROCESS, self) > NICENESS)
		setpriority(PRIO_PROCESS, self, NICENESS);
	struct scheduling wanted = { sizeof wanted, SCHED_OTHER,
		                     .niceness = getpriority(PRIO_PROCESS, self),
		                     .slice_ns = SLICE_NS };

	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &wanted, 0);
}

static bool become_real_time(int priority)
{
	struct sched_param wanted = { .sched_priority = priority };
	struct rlimit allowed;

	if (getrlimit(RLIMIT_RTPRIO, &allowed) == 0 && allowed.rlim_cur > 0 &&
	    allowed.rlim_cur < (rlim_t)priority)
		wanted.sched_priority = (int)allowed.rlim_cur;
	return syscall(SYS_sched_setscheduler, 0, SCHED_FIFO | SCHED_RESET_ON_FORK, &wanted) == 0;
}

void sv_priority_raise(enum sv_priority priority)
{
	/* An ordinary thread's timers may otherwise fire 50 microseconds late. */
	(void)prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
	prefer();
	if (!become_real_time((int)priority))
		sv_rtkit_ask((unsigned)priority);
}

bool sv_priority_is_available(void)
{
	if (!become_real_time(SV_PRIORITY_NETWORK))
		return sv_rtkit_answers();
	sv_priority_drop();
	return true;
}

void sv_priority_drop(void)
{
	syscall(SYS_sched_setscheduler, 0, SCHED_OTHER | SCHED_RESET_ON_FORK,
	        &(struct sched_param){ .sched_priority = 0 });
}

void sv_priority_within_budget(struct sv_cpu_budget *budget)
{
	sv_time now = sv_now(), elapsed = now - budget->checked_at;

	if (elapsed < BUDGET_INTERVAL)
		return;
	sv_time used = sv_thread_work();
	bool is_modest = (used - budget->used) * BUDGET_DIVISOR < elapsed;

	if (!budget->checked_at)
		prefer();
	if (is_modest && !budget->was_modest && !become_real_time(SV_PRIORITY_NETWORK) &&
	    (!budget->raised_at || now - budget->raised_at > RTKIT_INTERVAL)) {
		budget->raised_at = now;
		sv_rtkit_ask(SV_PRIORITY_NETWORK);
	}
	if (!is_modest)
		sv_priority_drop();
	*budget = (struct sv_cpu_budget){ now, used, budget->raised_at, is_modest };
}
