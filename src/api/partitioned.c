/* Partitioned sends and receives. */
#include "p2p/partitioned.h"

#include "api/api.h"
#include "api/blocks.h"

int weft_api_psend_init(const void *buf, int partitions, MPI_Count count,
                        struct weft_datatype *datatype, int dest, int tag, struct weft_comm *comm,
                        struct weft_info *, MPI_Request *request)
{
    int code = weft_check_regular("buf", count, datatype, partitions);
    if (!code)
        *request = weft_partitioned_send_create(
            (struct weft_partitions){(void *)buf, partitions, count, datatype}, dest, tag, comm);
    return code;
}

int weft_api_precv_init(void *buf, int partitions, MPI_Count count, struct weft_datatype *datatype,
                        int source, int tag, struct weft_comm *comm, struct weft_info *,
                        MPI_Request *request)
{
    int code = weft_check_regular("buf", count, datatype, partitions);
    if (!code)
        *request = weft_partitioned_receive_create(
            (struct weft_partitions){buf, partitions, count, datatype}, source, tag, comm);
    return code;
}

int weft_api_pready(int partition, MPI_Request request)
{
    return weft_partitions_ready(request, partition, partition);
}

int weft_api_pready_range(int partition_low, int partition_high, MPI_Request request)
{
    return weft_partitions_ready(request, partition_low, partition_high);
}

int weft_api_pready_list(int length, const int array_of_partitions[], MPI_Request request)
{
    int code = weft_check_size("length", length);
    for (int i = 0; !code && i < length; i++)
        code = weft_api_pready(array_of_partitions[i], request);
    return code;
}

int weft_api_parrived(MPI_Request request, int partition, int *flag)
{
    return weft_partition_arrived(request, partition, flag);
}
