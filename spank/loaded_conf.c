/* What the process that loaded the plugin has read in slurm.conf. It costs no request to the
 * controller, and holds where there is no file. */
#include "plugin.h"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#include <slurm/slurm.h>
#pragma GCC diagnostic pop

/* Slurm loads only a plugin that was built for its own release, so the members are where slurm.h
 * says. No header promises the variable itself: without it, the planner reads the file. */
extern slurm_conf_t slurm_conf __attribute__((weak));

void loaded_conf_tell(struct fp_request *request)
{
    if (!&slurm_conf)
        return;
    fp_request_number(request, "slurm_conf_known", 1);
    if (spank_context() == S_CTX_REMOTE) {
        fp_request_fact(request, "slurm_task_prolog", slurm_conf.task_prolog);
        return;
    }
    fp_request_fact(request, "slurm_conf_path", slurm_conf.slurm_conf);
    fp_request_fact(request, "slurm_mpi_default", slurm_conf.mpi_default);
    fp_request_fact(request, "slurm_plugin_dir", slurm_conf.plugindir);
}
