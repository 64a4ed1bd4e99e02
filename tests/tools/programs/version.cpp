// C++ that needs its own runtime library as well as MPI.
#include <iostream>
#include <mpi.h>
#include <vector>

int main(int argc, char **argv)
{
    std::vector<int> version(2);
    MPI_Init(&argc, &argv);
    MPI_Get_version(&version[0], &version[1]);
    std::cout << "MPI " << version[0] << '.' << version[1] << '\n';
    return MPI_Finalize();
}
